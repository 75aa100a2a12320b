//! The neutral event and verdict that every host is translated to and from.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// A conversation or a subagent starts or resumes.
    Start,
    Compaction,
    Prompt,
    Before,
    After,
    /// The agent wants to stop, and can be told to go on.
    Stop,
    /// The agent has stopped.
    End,
}

#[derive(Debug)]
pub struct Event {
    pub moment: Moment,
    pub conversation: String,
    /// The conversation is a subagent's.
    pub is_subagent: bool,
    /// For a subagent: the conversation that sent it.
    pub session: String,
    pub call: Option<String>,
    pub cwd: Option<String>,
    /// The prompt, if the event is one.
    pub text: String,
    pub start: Start,
    pub tool: Tool,
}

/// How a conversation starts. This matters only at [`Moment::Start`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    Fresh,
    /// The conversation goes on with its earlier context.
    Resumed,
    /// The conversation goes on after its context was compacted or cleared.
    Wiped,
}

#[derive(Debug, Default)]
pub enum Tool {
    Files(Vec<FileEdit>),
    Shell {
        command: String,
        folder: Option<String>,
        /// The tool's name in lower case, if the host gives one.
        name: String,
        /// The host gave a list of words, which `command` holds in Bash's quotes.
        is_word_list: bool,
    },
    Read(Vec<String>),
    /// An unknown tool, which may write anything and is known to write the files in `writes`.
    Opaque {
        text: String,
        writes: Vec<String>,
    },
    /// The person accepted this text in the host's plan mode.
    PlanAccepted(String),
    #[default]
    Inert,
}

impl Tool {
    /// What the tool counts as once it has failed. A failed file tool wrote nothing, but a failed
    /// command may have written something.
    pub fn failed(self) -> Self {
        if matches!(self, Self::Files(_)) { Self::Inert } else { self }
    }
}

#[derive(Clone, Debug)]
pub struct FileEdit {
    pub path: String,
    pub edit: Edit,
}

#[derive(Clone, Debug)]
pub enum Edit {
    Whole(String),
    /// Replacements in the content of the file `source`; without one, in an empty file.
    Replace {
        source: Option<String>,
        replacements: Vec<Replacement>,
    },
    Remove,
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Replacement {
    pub old: String,
    pub new: String,
    pub is_everywhere: bool,
}

impl Edit {
    /// The file's content after this edit, if that can be worked out. `read` gives a file's text.
    pub fn outcome(&self, read: impl FnOnce(&str) -> Option<String>) -> Option<String> {
        let (source, replacements) = match self {
            Self::Whole(content) => return Some(content.clone()),
            Self::Replace { source, replacements } => (source, replacements),
            Self::Remove | Self::Unknown => return None,
        };
        let unix = |text: &str| text.replace("\r\n", "\n");
        replacements.iter().try_fold(
            unix(&source.as_deref().and_then(read).unwrap_or_default()),
            |text, replacement| {
                let (old, new) = (unix(&replacement.old), unix(&replacement.new));
                match replacement.is_everywhere {
                    _ if old.is_empty() => Some(text + &new),
                    _ if !text.contains(&old) => None,
                    true => Some(text.replace(&old, &new)),
                    false => Some(text.replacen(&old, &new, 1)),
                }
            },
        )
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// No opinion, which leaves the host's own checks in force.
    None,
    Deny(String),
    Context(String),
    BlockStop(String),
    /// Starts a new turn, from a hook that ran in the background.
    Wake(String),
}
