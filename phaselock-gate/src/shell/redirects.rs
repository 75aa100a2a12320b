//! What Bash's redirections read and write.

use brush_parser::ast::{self, IoFileRedirectKind, IoFileRedirectTarget, IoRedirect};

use super::{Effect, documents, walk::Walker};

impl Walker<'_> {
    pub fn redirects(&mut self, redirects: Option<&ast::RedirectList>) {
        for redirect in redirects.iter().flat_map(|list| &list.0) {
            self.redirect(redirect, &mut None);
        }
    }

    /// Records what a redirection reads or writes. Returns whether it may divert the output.
    pub fn redirect(&mut self, redirect: &IoRedirect, stdin: &mut Option<String>) -> bool {
        let (word, is_input) = match redirect {
            IoRedirect::HereDocument(_, document) => {
                let text = documents::restore(&document.doc.value, &self.documents).to_owned();
                *stdin =
                    Some(if document.requires_expansion { self.expand_text(&text) } else { text });
                return false;
            }
            IoRedirect::HereString(_, word) => {
                *stdin = Some(self.expand_whole(&word.value) + "\n");
                return false;
            }
            IoRedirect::OutputAndError(word, _) => (word, false),
            IoRedirect::File(_, kind, target) => match target {
                IoFileRedirectTarget::Fd(_) => return true,
                IoFileRedirectTarget::Duplicate(word)
                    if word.value.chars().all(|c| c.is_ascii_digit() || c == '-') =>
                {
                    return true;
                }
                IoFileRedirectTarget::Filename(word) | IoFileRedirectTarget::Duplicate(word) => (
                    word,
                    matches!(kind, IoFileRedirectKind::Read | IoFileRedirectKind::DuplicateInput),
                ),
                IoFileRedirectTarget::ProcessSubstitution(_, group) => {
                    self.subshell(|walker| walker.nested(|walker| walker.list(&group.list)));
                    return true;
                }
            },
        };
        for target in self.expand(&word.value) {
            if is_input {
                self.note_read(&target);
                *stdin = self.read_file(&target);
            } else {
                self.write(&target, Effect::Edit);
            }
        }
        !is_input
    }
}
