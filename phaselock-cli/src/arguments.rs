//! The command line.

use std::{path::PathBuf, time::Duration};

use clap::{
    Args, Parser, Subcommand, ValueEnum,
    builder::{PossibleValuesParser, TypedValueParser},
};
use phaselock_core::Host;
use phaselock_slice::Tier;

const EXAMPLES: &str = "Examples:
  phaselock init --host claude          guard this repository
  phaselock desk                        decide on plans and slices in your browser
  phaselock approve --watch             the same, in the terminal
  phaselock allow 'docs/**' --for 1h    open some files without a plan
  phaselock rules search 'SQL injection'
  phaselock verify --base origin/main   prove in CI that every change was reviewed

Exit status: 0 fine, 1 refused or findings, 2 usage or failure.";

/// Plans, gates, slices and rules for AI coding agents, enforced from their hooks.
#[derive(Parser)]
#[command(name = "phaselock", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Args, Clone, Copy)]
pub struct Json {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[cfg(feature = "desk")]
#[derive(Args, Clone, Copy)]
pub struct Serving {
    /// The page's port on 127.0.0.1 [default: any that is free]
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    pub port: u16,
    /// Only print the page's address, and open no browser
    #[arg(long)]
    pub no_open: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Guard this repository: write the config, wire the hooks, install the skill and the model
    #[command(after_help = "Examples:\n  phaselock init\n  \
         phaselock init --host claude --host cursor --pack magento2\n  phaselock init --dry-run")]
    Init(Init),
    /// Remove what `init` added; rules and plans stay
    Uninstall {
        /// Remove the hooks from your user-level settings instead
        #[arg(long)]
        user: bool,
        /// Show the changes, and write nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Say where things stand, and who acts next
    Status {
        /// Print one short line, for a prompt or a status line; it is empty outside a project
        #[arg(long, conflicts_with = "json")]
        line: bool,
        #[command(flatten)]
        json: Json,
    },
    /// Show the next thing that waits, and ask whether you approve
    #[command(after_help = "Examples:\n  phaselock approve\n  phaselock approve --watch\n  \
         phaselock approve --ahead all\n  phaselock approve --diff origin/main")]
    Approve {
        /// The plan, by name or path
        plan: Option<String>,
        /// Stay, and ring whenever something waits in any of your work trees
        #[arg(long, conflicts_with_all = ["plan", "diff"])]
        watch: bool,
        /// Review and sign the changes since REF that no review covers
        #[arg(long, value_name = "REF", conflicts_with = "plan")]
        diff: Option<String>,
        /// Let the agent go on past this many halts; those slices are queued for your review
        #[arg(long, value_name = "N|all", value_parser = halts)]
        #[arg(conflicts_with_all = ["watch", "diff"])]
        ahead: Option<usize>,
    },
    /// Decide on all that waits, in all of your work trees, in a page of your browser
    #[cfg(feature = "desk")]
    Desk(Serving),
    /// List what waits in all of your work trees, the oldest first
    Inbox(Json),
    /// Wait for the person's decision; exits with 0 if approved, 1 if rejected, 3 if the time is up
    Wait {
        /// Give up after this long [default: never]
        #[arg(long, value_name = "SECONDS")]
        timeout: Option<u64>,
        #[command(flatten)]
        json: Json,
    },
    /// Send back what waits; the agent gets your reason
    #[command(
        after_help = "Example:\n  phaselock reject 'Nearly' 'src/cart.py:12: round down here'"
    )]
    Reject {
        /// The reason, and any comments, each as one argument of the form 'PATH:LINE: TEXT'
        #[arg(required = true)]
        reason: Vec<String>,
    },
    /// Show the current slice: intent, diff, findings and tests
    Review {
        /// Write one self-contained page [default: .phaselock/local/review.html]
        #[arg(long, value_name = "FILE", conflicts_with = "json")]
        html: Option<Option<PathBuf>>,
        /// Show a theme's new override whole, and not against the file that it overrides
        #[arg(long, conflicts_with_all = ["json", "html"])]
        whole: bool,
        #[command(flatten)]
        json: Json,
    },
    /// Start, check, draw, list or end plans
    #[command(subcommand)]
    Plan(Plan),
    /// Hand in the open slice, or ask for another file in it
    #[command(subcommand)]
    Slice(Slice),
    /// Withdraw the plan's approval, and every grant, pause and waiver
    Revoke,
    /// Open files without a plan, for a while
    #[command(after_help = "Example:\n  phaselock allow 'docs/**' README.md --for 30m")]
    Allow {
        /// Files, folders or globs, from the current folder
        #[arg(required = true, value_name = "GLOB")]
        globs: Vec<String>,
        /// How long, such as 30m or 2h
        #[arg(long = "for", value_name = "TIME", default_value = "30m")]
        #[arg(value_parser = humantime::parse_duration)]
        length: Duration,
    },
    /// Open all but the protected files, for a while
    Pause {
        /// How long, such as 30m or 2h
        #[arg(long = "for", value_name = "TIME", default_value = "1h")]
        #[arg(value_parser = humantime::parse_duration)]
        length: Duration,
    },
    /// End a pause
    Resume,
    /// Undo held changes; what that replaces is kept
    Restore { paths: Vec<PathBuf> },
    /// Keep held changes; they join the slice's review
    Accept { paths: Vec<PathBuf> },
    /// Set aside a check, a linter's code or a linter, until the plan ends
    #[command(after_help = "Example:\n  phaselock waive PHP-DEBUG-001 'this is the debug console'")]
    Waive {
        /// A rule's id, a linter's code or a linter's name
        id: String,
        /// It shows at review
        #[arg(required = true)]
        reason: Vec<String>,
    },
    /// Run the project's linters and the rules' checks
    #[command(after_help = "Examples:\n  phaselock lint src/cart.py\n  \
         phaselock lint --base origin/main --format sarif")]
    Lint {
        /// Files and folders [default: the whole project]
        paths: Vec<PathBuf>,
        #[arg(long, value_enum, default_value = "text")]
        format: Format,
        /// Report only the findings that are new since REF
        #[arg(long, value_name = "REF")]
        base: Option<String>,
        #[command(flatten)]
        json: Json,
    },
    /// Check that signed reviews cover every change since REF
    Verify {
        /// The branch that the work joins; its signers and its policy are the ones that count
        #[arg(long, value_name = "REF")]
        base: String,
        /// Check this commit or tree, and not the work tree
        #[arg(long, value_name = "REV")]
        head: Option<String>,
        #[arg(long, value_enum, default_value = "text")]
        format: VerifyFormat,
        #[command(flatten)]
        json: Json,
    },
    /// Remove the finished plans and the gate files that REF already has
    Prune {
        /// The branch that they were merged into
        #[arg(long, value_name = "REF")]
        base: String,
    },
    /// Search, list, check, import and propose rules
    #[command(subcommand)]
    Rules(Rules),
    /// Look up names in the installed Magento shop
    #[command(subcommand)]
    Magento(Magento),
    /// Measure retrieval
    #[command(subcommand)]
    Eval(crate::commands::eval::Eval),
    /// List the keys whose approvals count in CI
    #[command(subcommand)]
    Signers(Signers),
    /// Show recent decisions, each with its reason
    Log {
        /// How many
        #[arg(short = 'n', long, default_value_t = 200)]
        count: usize,
        /// Count instead: decisions, time spent waiting, denials, findings fixed and pauses
        #[arg(long, conflicts_with = "count")]
        summary: bool,
        #[command(flatten)]
        json: Json,
    },
    /// Try the installation, and name the repair for each failure
    Doctor(Json),
    /// Tell the whole story in a scratch repository
    Demo {
        /// Review a scripted agent's work yourself, in the desk's page
        #[cfg(feature = "desk")]
        #[arg(long)]
        desk: bool,
        #[cfg(feature = "desk")]
        #[command(flatten)]
        serving: Serving,
    },
    /// Serve the agent's commands over MCP, on stdio
    #[cfg(feature = "mcp")]
    Mcp,
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  phaselock completions bash > \
         ~/.local/share/bash-completion/completions/phaselock")]
    Completions { shell: clap_complete::Shell },
    /// Answer a host's hook: its payload on stdin, its reply on stdout
    Hook {
        /// claude, cursor, windsurf, devin, gemini, codex, copilot, opencode or generic
        host: String,
        /// For a host whose payload does not name it
        event: Option<String>,
    },
}

#[derive(Args)]
pub struct Init {
    /// The agents to wire [default: those in use]
    #[arg(long = "host", value_name = "HOST", value_delimiter = ',', value_parser = host_parser())]
    pub hosts: Vec<Host>,
    /// magento2, hyva, php, python, typescript, rust or general [default: by the project's files]
    #[arg(long = "pack", value_name = "PACK", value_delimiter = ',')]
    pub packs: Vec<String>,
    /// Use no rule pack
    #[arg(long, conflicts_with = "packs")]
    pub no_packs: bool,
    /// Do not download the model; rules are then found by their words alone
    #[arg(long)]
    pub no_model: bool,
    /// Take the model from a folder with its vocab.txt and model.safetensors
    #[arg(long, value_name = "FOLDER", conflicts_with = "no_model")]
    pub model: Option<PathBuf>,
    /// Wire the hooks in your user-level settings, which every work tree gets
    #[arg(long)]
    pub user: bool,
    /// Guard this folder, and not the whole repository
    #[arg(long)]
    pub here: bool,
    /// Show the changes, and write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Do not ask
    #[arg(short, long)]
    pub yes: bool,
}

#[derive(Subcommand)]
pub enum Plan {
    /// Write a template
    #[command(after_help = "Examples:\n  phaselock plan new loyalty-points\n  \
         phaselock plan new fix-typo --tier patch\n  \
         phaselock plan new --from specs/001-points/tasks.md")]
    New {
        /// [default: plan, or with --from the source's title]
        name: Option<String>,
        /// Draft it from a Markdown plan, a spec-kit feature or an OpenSpec change
        #[arg(long, value_name = "FILE")]
        from: Option<PathBuf>,
        /// The Magento module, as Vendor_Name or a folder [default: guessed from the name]
        #[arg(long, conflicts_with = "from")]
        module: Option<String>,
        #[arg(long, default_value = "standard", value_parser = tier_parser())]
        tier: Tier,
    },
    /// Name each problem, with its line
    Check {
        /// By name or path [default: the active or the newest]
        plan: Option<String>,
        #[command(flatten)]
        json: Json,
    },
    /// Draw the slices and their progress
    Graph {
        /// By name or path [default: the active or the newest]
        plan: Option<String>,
        /// Print Mermaid
        #[arg(long, conflicts_with = "json")]
        mermaid: bool,
        #[command(flatten)]
        json: Json,
    },
    /// List this work tree's plans: active, parked, waiting and finished
    List(Json),
    /// End the exploration and undo the agent's edits; yours stay
    Discard,
    /// Abandon a plan; its files stay
    Close {
        /// By name or path [default: the active one]
        plan: Option<String>,
    },
}

#[derive(Subcommand)]
pub enum Slice {
    /// Ask the person for more files in the open slice
    #[command(after_help = "Example:\n  phaselock slice add src/tax.py --why 'it holds the rate'")]
    Add {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// The reason, for the person
        #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
        why: String,
    },
    /// Gather the evidence, and halt for review
    Done(Json),
}

#[derive(Subcommand)]
pub enum Magento {
    /// Say what a class, event, block, template, table or config path is, and where
    #[command(after_help = "Examples:\n  phaselock magento find OrderRepositoryInterface\n  \
         phaselock magento find sales_order_place_after")]
    Find {
        name: String,
        #[command(flatten)]
        json: Json,
    },
    /// Bring the index of the shop up to date
    Index(Json),
}

#[derive(Subcommand)]
pub enum Rules {
    /// Bring the index up to date
    Index(Json),
    /// Find the rules that fit a text
    #[command(
        after_help = "Example:\n  phaselock rules search --lang php --explain 'the product page \
         is slow'"
    )]
    Search {
        #[arg(required = true)]
        text: Vec<String>,
        /// Only rules for this language, or for any
        #[arg(long = "lang", value_name = "LANGUAGE", value_delimiter = ',')]
        languages: Vec<String>,
        /// Only rules for this path, or for any
        #[arg(long = "path", value_name = "PATH")]
        paths: Vec<String>,
        /// How many
        #[arg(short, default_value_t = 5)]
        k: usize,
        /// Show each signal's share of the score
        #[arg(long)]
        explain: bool,
        #[command(flatten)]
        json: Json,
    },
    /// List the rules in force
    List(Json),
    /// Print a rule in full
    Show {
        id: String,
        #[command(flatten)]
        json: Json,
    },
    /// Find faults in the rule book, and prove each check against its examples
    Check(Json),
    /// Show the rules that a conversation was sent, and why
    Why {
        /// The host's id of the conversation, or its start [default: the latest]
        conversation: Option<String>,
        #[command(flatten)]
        json: Json,
    },
    /// Bring in Cursor, Windsurf, Copilot, CLAUDE.md, AGENTS.md, BEIR or Markdown rules
    Import {
        #[arg(required = true)]
        paths: Vec<PathBuf>,
    },
    /// Suggest a rule; it is not in force until a person approves it
    Propose {
        /// One rule in Markdown, with a few `asks` in its front matter [default: standard input]
        file: Option<PathBuf>,
    },
}

#[derive(Subcommand)]
pub enum Signers {
    /// List an SSH key, and sign your approvals with it
    #[command(after_help = "Examples:\n  phaselock signers add ~/.ssh/id_ed25519_sk.pub\n  \
         phaselock signers add teammate.pub --other")]
    Add {
        /// The public key's file
        key: PathBuf,
        /// The signer's name [default: the key's comment]
        #[arg(long)]
        name: Option<String>,
        /// It is someone else's key: list it, and do not sign with it
        #[arg(long)]
        other: bool,
        /// List it for hand-written commits, and not for approvals
        #[arg(long)]
        commits: bool,
        /// The day on which it stops counting
        #[arg(long, value_name = "YYYY-MM-DD")]
        expires: Option<String>,
    },
    /// End a signer's keys; what is merged stays merged
    Withdraw {
        /// The signer's name, or one public key's file
        who: String,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum VerifyFormat {
    Text,
    Json,
    Markdown,
    Github,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Sarif,
}

fn host_parser() -> impl TypedValueParser<Value = Host> {
    PossibleValuesParser::new(Host::names_for_init()).try_map(|name| name.parse::<Host>())
}

pub fn halts(text: &str) -> Result<usize, &'static str> {
    if text == "all" { Ok(usize::MAX) } else { text.parse().map_err(|_| "give a number, or `all`") }
}

fn tier_parser() -> impl TypedValueParser<Value = Tier> {
    PossibleValuesParser::new(["patch", "explore", "standard", "complex"])
        .try_map(|name| serde_json::from_value(name.into()))
}
