;;; anchorwatch-eglot.el --- Anchorwatch for Eglot  -*- lexical-binding: t; -*-

;;; Commentary:

;; Eglot runs one server in a buffer, so a second one needs the multiplexer
;; rass ("uv tool install rassumfrassum").  Put this file on `load-path', then:
;;
;;   (require 'anchorwatch-eglot)
;;   (anchorwatch-eglot-add '(python-mode python-ts-mode) "pylsp")
;;   (anchorwatch-eglot-add 'sql-mode)

;;; Code:

(require 'eglot)

(defun anchorwatch-eglot-add (modes &rest usual-server)
  "Make Eglot run Anchorwatch in MODES, beside the command USUAL-SERVER.
Without USUAL-SERVER, Anchorwatch runs alone and rass is not needed."
  (add-to-list 'eglot-server-programs
               `(,modes ,@(and usual-server `("rass" "--" ,@usual-server "--"))
                        "anchorwatch" "lsp")))

(provide 'anchorwatch-eglot)
;;; anchorwatch-eglot.el ends here
