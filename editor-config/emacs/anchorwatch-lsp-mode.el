;;; anchorwatch-lsp-mode.el --- Anchorwatch beside each lsp-mode server  -*- lexical-binding: t; -*-

;;; Commentary:

;; Put this file on `load-path', then (require 'anchorwatch-lsp-mode).
;; Anchorwatch then starts in every file where you run `lsp'.

;;; Code:

(require 'lsp-mode)

(defcustom anchorwatch-program "anchorwatch"
  "The name or path of the anchorwatch program."
  :group 'lsp-mode
  :type 'string
  :risky t)

(lsp-register-client
 (make-lsp-client
  :server-id 'anchorwatch
  :new-connection (lsp-stdio-connection (lambda () (list anchorwatch-program "lsp")))
  :activation-fn (lambda (_file _mode) t)
  ;; An add-on runs beside the language's own server instead of competing with it.
  :add-on? t))

(provide 'anchorwatch-lsp-mode)
;;; anchorwatch-lsp-mode.el ends here
