//! The form that each host's file fills in.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Event, Instructions, Moment, Payload, Reply, Tools, Verdict};

/// All that is known of one host.
pub struct Protocol {
    /// The host's name on the command line.
    pub name: &'static str,
    /// The host's events. `init` adds hooks for the first [`Wiring::wired_events`] of them.
    pub events: &'static [(&'static str, Moment)],
    /// Events that come before a tool that can only read. They pass even when Phaselock fails.
    pub read_only_events: &'static [&'static str],
    /// Guesses the event from the payload's keys, when neither payload nor command line names it.
    pub guess_event: fn(&Payload) -> Option<String>,
    /// Turns a payload, given its event's name and moment, into the neutral event.
    pub read: fn(&Payload, &str, Moment) -> Result<Event, String>,
    /// Puts a verdict on the named event into the host's shape.
    pub reply: fn(&str, Verdict) -> Reply,
    /// The moments at which context reaches the model.
    pub takes_context: &'static [Moment],
    /// Whether the host can run a stop hook in the background, and start a turn when that ends.
    pub waits_in_background: bool,
    /// The names of the host's tools, by what they do.
    pub tools: Tools,
    /// The name of the host's command-line program. Nothing that this program starts can approve.
    /// Editors are not named, because they also start the person's own terminal.
    pub program: Option<&'static str>,
    /// A key that is in all of this host's payloads, and in no other host's.
    pub marker_key: Option<&'static str>,
    /// Recognises this host's payload when the host runs a hook from Claude Code's settings.
    pub sent_as_claude: fn(&Payload) -> bool,
    /// An environment variable that only this host gives to its hooks.
    pub announcing_variable: Option<&'static str>,
    /// The environment variable in which the host gives its hooks the project's folder.
    pub project_variable: Option<&'static str>,
    /// Whether every hook gets `project_variable`, so that a call without it was made by hand.
    pub always_names_project: bool,
    /// Files that wire its hooks or can switch them off, in a project or in the user's home
    /// folder. A final `/` means a whole folder. They are protected, and watched for changes.
    pub settings: &'static [&'static str],
    /// Further settings files, which the host reads only in the user's home folder.
    pub user_settings: &'static [&'static str],
    /// Empty files that its sandbox puts into the project while a command runs.
    pub placeholders: &'static [&'static str],
    /// A folder of its own in the project, parts of which it adds to git's list of excludes.
    pub excludes_below: Option<&'static str>,
    /// Whether these parsed settings switch all hooks off.
    pub switches_hooks_off: fn(&Value) -> bool,
    /// The instruction files that it loads by itself, whose rules it is not sent.
    pub instructions: Instructions,
    pub transcripts: Option<Transcripts>,
    /// How `init` sets the host up, or `None` if there is nothing to set up.
    pub wiring: Option<Wiring>,
}

/// Where a host keeps past conversations, as files of JSON lines.
pub struct Transcripts {
    /// The folder of the transcripts, relative to the user's home folder.
    pub folder: &'static str,
    /// The content of a record, if a person typed it.
    pub typed_prompt: fn(&Value) -> Option<&Value>,
    /// Finds the project of a transcript file, for a host whose records have no `cwd`.
    pub project_of: fn(&Path) -> Option<PathBuf>,
}

/// One hook to be installed.
pub struct Entry {
    pub moment: Moment,
    /// The shell command.
    pub command: String,
    /// How long the host should let it run, in seconds.
    pub timeout: u64,
    /// It is to run in the background; see [`Protocol::waits_in_background`].
    pub is_in_background: bool,
}

/// What a host does to a hook's command before a shell gets it.
#[derive(Clone, Copy)]
pub enum Launch {
    /// Nothing. The payload comes on stdin.
    Plain,
    /// It replaces environment variables in the text. The payload comes on stdin.
    Expanded,
    /// It appends the payload as a here-document, or on Windows pipes it into the text's front.
    PayloadInText,
}

/// How `init` sets a host up.
pub struct Wiring {
    /// The settings file that gets the hooks, in a project.
    pub file: &'static str,
    /// A second settings file in the project, which people keep out of git.
    pub local_file: Option<&'static str>,
    /// The file that gets the hooks in the user's home folder.
    pub user_file: Option<&'static str>,
    /// A file that the host reads in place of `file`, if it exists and is not empty.
    pub replaced_by: Option<&'static str>,
    /// For a host without command hooks: the plugin that is the whole content of the file.
    pub plugin: Option<&'static str>,
    /// Files and folders which show that a project uses this host.
    pub signs: &'static [&'static str],
    /// Whether the events stand under a `hooks` key.
    pub is_wrapped: bool,
    /// Whether the settings need `"version": 1` at their top level.
    pub is_versioned: bool,
    /// How many of [`Protocol::events`], from the first, get a hook.
    pub wired_events: usize,
    /// One entry of an event's list.
    pub entry: fn(Entry) -> Value,
    /// Whether the command must name the event, because the payload does not.
    pub names_event: bool,
    /// Makes the denial to print when Phaselock is not installed, for a host that drops the reason
    /// of a hook that exits with 2.
    pub printed_denial: Option<fn(&str) -> Value>,
    /// What a command prints to let a call pass when Phaselock is not installed.
    pub no_opinion: &'static str,
    /// The shell that runs a hook, except on Windows.
    pub shell: &'static str,
    pub launch: Launch,
    /// Whether the host reads a project's hooks only when it starts in the project's top folder.
    pub misses_subfolders: bool,
    /// A payload that asks to write the given file, for `doctor` to try.
    pub sample: fn(&str) -> Value,
    /// A rule file and its front matter, for a host that may not pass our context on.
    pub rule_file: Option<(&'static str, &'static str)>,
    /// A step that `init` cannot take for the person.
    pub person_must: Option<&'static str>,
}

impl Protocol {
    pub const DEFAULT: Self = Self {
        name: "",
        events: &[],
        read_only_events: &[],
        guess_event: |_| None,
        read: |payload, name, moment| payload.event(name, moment),
        reply: |_, _| Reply::default(),
        takes_context: &[Moment::Start, Moment::Prompt, Moment::After],
        waits_in_background: false,
        tools: Tools::NONE,
        program: None,
        marker_key: None,
        sent_as_claude: |_| false,
        announcing_variable: None,
        project_variable: None,
        always_names_project: false,
        settings: &[],
        user_settings: &[],
        placeholders: &[],
        excludes_below: None,
        switches_hooks_off: |_| false,
        instructions: Instructions::NONE,
        transcripts: None,
        wiring: None,
    };

    /// The event's name: from the payload, or else from the command line, or else guessed.
    pub fn event_name(&self, payload: &Payload, given: Option<&str>) -> Option<String> {
        let named =
            payload.text(&["hook_event_name", "hookEventName", "agent_action_name", "event"]);
        named.or(given.map(str::to_owned)).or_else(|| (self.guess_event)(payload))
    }

    pub fn moment(&self, name: &str) -> Option<Moment> {
        self.events.iter().find(|(known, _)| *known == name).map(|(_, moment)| *moment)
    }
}

impl Wiring {
    pub const DEFAULT: Self = Self {
        file: "",
        local_file: None,
        user_file: None,
        replaced_by: None,
        plugin: None,
        signs: &[],
        is_wrapped: true,
        is_versioned: false,
        wired_events: 0,
        entry: |entry| json!({"command": entry.command}),
        names_event: false,
        printed_denial: None,
        no_opinion: "{}",
        shell: "sh",
        launch: Launch::Plain,
        misses_subfolders: false,
        sample: |_| Value::Null,
        rule_file: None,
        person_must: None,
    };

    /// The settings file that the host reads in this project.
    pub fn file_in(&self, root: &Path) -> PathBuf {
        let has_content = |file: &PathBuf| file.metadata().is_ok_and(|found| found.len() > 0);
        let replacement = self.replaced_by.map(|name| root.join(name)).filter(has_content);
        replacement.unwrap_or_else(|| root.join(self.file))
    }
}
