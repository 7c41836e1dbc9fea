"""Reading code: checkouts, git, globs, languages, syntax trees and symbols. No store."""
