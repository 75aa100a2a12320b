//! The crate's public face. Each method finds the project, and hands the work to one module.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use phaselock_gate::path::resolve;
use phaselock_shop::Care;
use phaselock_slice::Tier;
use writ::{Encoder, Index, RuleBook};

use crate::{
    access::{
        self, grants,
        person::{self, Presence},
    },
    desk::{
        self, Desk,
        inbox::{self, Inbox},
        wait::{self, Waited},
    },
    error::{Error, Result, invalid, refuse},
    hook,
    host::{Host, Reply},
    ledger::{
        exploration::{self, Discarded},
        restore::{self, Restored},
        strays,
    },
    lint::{self, report::Report},
    magento,
    plan::{
        drafts::{self, PlanCheck},
        import as plan_import,
        list::{self, ListedPlan},
        progress::SliceStatus,
        signers::{self, NewSigner},
        template,
    },
    project::{Project, discovery, environment::Environment},
    review::{
        approve, evidence,
        feedback::Feedback,
        handoff::Evidence,
        key_warning, leftovers,
        pending::{self, Pending},
        prune, reject, request,
        verify::{self, Verification},
        view::{self, Review},
    },
    rules::{
        asks, audit, book,
        import::{self, Imported},
        index, languages, propose,
        queries::{self, RealQuery},
        sent::{self, RuleUse, SentRules},
    },
    setup::{
        doctor::{self, Diagnosis},
        edits::{self, Changes},
        init::{self, Setup},
        uninstall,
    },
    state::{
        journal::{self, Entry},
        store,
        tally::{self, Summary},
    },
    status::{self, Status},
};

/// Phaselock for one working folder. It keeps nothing in memory, and may be shared between threads.
#[derive(Clone, Debug)]
pub struct Engine {
    folder: PathBuf,
    environment: Environment,
}

impl Engine {
    /// Relative paths start at `folder`, and the project is the one that holds it.
    pub fn new(folder: impl AsRef<Path>, environment: Environment) -> Self {
        let folder = folder.as_ref();
        let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
        Self { folder, environment }
    }

    /// This folder's project, even with a broken config.
    fn any_project(&self) -> Result<Project> {
        let found = discovery::project_at(&self.environment, &resolve(&self.folder, true));
        found.ok_or_else(|| {
            let folder = self.folder.display();
            Error::Invalid(format!("{folder} is not in a guarded project; run `phaselock init`"))
        })
    }

    fn project(&self) -> Result<Project> {
        let project = self.any_project()?;
        project.fault.clone().map_or(Ok(project), invalid)
    }

    /// The project, for a step of set-up: scripts may take one, but not the agent's scripts.
    fn project_for_setup(&self) -> Result<Project> {
        let project = self.project()?;
        person::refuse_agent(&project).map(|()| project)
    }

    fn absolute(&self, paths: &[impl AsRef<Path>]) -> Vec<PathBuf> {
        paths.iter().map(|path| self.folder.join(path)).collect()
    }

    /// The root of the guarded project.
    pub fn root(&self) -> Result<PathBuf> {
        Ok(self.any_project()?.root)
    }

    /// Answers a host's payload. `event` names the event, for a host whose payload does not.
    /// This never fails or panics: a fault becomes a verdict.
    pub fn hook(&self, host: Host, event: Option<&str>, payload: &[u8]) -> Reply {
        hook::run(&self.environment, &self.folder, host, event, payload)
    }

    /// The reply for a caller whose deadline has passed while [`hook`](Self::hook) was at work.
    pub fn overdue_reply(&self, host: Host, event: Option<&str>, payload: &[u8]) -> Reply {
        hook::overdue(&self.environment, host, event, payload)
    }

    /// Where things stand, and who acts next.
    pub fn status(&self) -> Result<Status> {
        status::report(&self.any_project()?)
    }

    /// The same in one short line, at about the cost of a gate decision. Outside a project it is
    /// empty.
    pub fn status_line(&self) -> Result<String> {
        self.any_project().map_or(Ok(String::new()), |project| status::line(&project))
    }

    /// What Phaselock has cost and caught here, as far back as the journal goes.
    pub fn log_summary(&self) -> Result<Summary> {
        tally::summary(&self.any_project()?)
    }

    /// The recorded decisions, oldest first. A hook that fired twice for one call shows once.
    pub fn log(&self) -> Result<Vec<Entry>> {
        journal::entries(&self.any_project()?)
    }

    /// Lints files and folders, or the whole project. With `base`, a git revision, only what
    /// changed since is linted, and only new findings are reported.
    pub fn lint(&self, paths: &[PathBuf], base: Option<&str>) -> Result<Report> {
        let project = self.project()?;
        let within = |path: &PathBuf| discovery::path_within(&project, &self.folder.join(path));
        lint::on_request(&project, &paths.iter().map(within).collect::<Result<Vec<_>>>()?, base)
    }
}

/// The installed Magento shop.
impl Engine {
    /// Brings the index of the shop up to date, and says how many files it holds.
    pub fn index_shop(&self) -> Result<usize> {
        Ok(magento::index::complete(&self.project()?, Care::Files)?.files())
    }

    /// Says what a class, an event, a layout name or the like is in the installed code.
    pub fn find_in_shop(&self, name: &str) -> Result<phaselock_shop::Answer> {
        Ok(magento::index::complete(&self.project()?, Care::Packages)?.find(name))
    }
}

/// Plans and slices.
impl Engine {
    /// Writes a template, and gives its path. A Magento project gets a module's slices.
    pub fn new_plan(&self, name: &str, tier: Tier) -> Result<String> {
        template::new_plan(&self.project()?, name, None, tier)
    }

    /// As [`Engine::new_plan`], for the Magento module with this name or in this folder.
    pub fn new_module_plan(&self, name: &str, module: &str, tier: Tier) -> Result<String> {
        template::new_plan(&self.project()?, name, Some(module), tier)
    }

    /// Makes a draft from a plan in another form, such as a `tasks.md`, and gives the draft's path.
    /// Without a name, it is named after its title.
    pub fn new_plan_from(&self, source: &Path, name: Option<&str>, tier: Tier) -> Result<String> {
        plan_import::from_file(&self.project()?, &self.folder.join(source), name, tier)
    }

    /// Checks the named plan, or else the active or the newest one.
    pub fn check_plan(&self, plan: Option<&str>) -> Result<PlanCheck> {
        let project = self.project()?;
        drafts::check(&project, &drafts::chosen(&project, plan)?)
    }

    /// This work tree's plans, with the active and the parked ones first.
    pub fn plans(&self) -> Result<Vec<ListedPlan>> {
        list::all(&self.project()?)
    }

    /// Asks the person for more files in the open slice, and says what to do meanwhile.
    pub fn request_files(&self, files: &[PathBuf], reason: &str) -> Result<String> {
        request::ask(&self.project()?, &self.absolute(files), reason)
    }

    /// Ends the active exploration, and takes the agent's edits back. A person's edits stay, and a
    /// copy of each file is kept.
    pub fn discard_exploration(&self) -> Result<Discarded> {
        exploration::discard(&self.project()?)
    }

    /// A plan's slices in order, with their progress.
    pub fn plan_graph(&self, plan: Option<&str>) -> Result<Vec<SliceStatus>> {
        view::plan_graph(&self.project()?, plan)
    }

    /// Checks the open slice and, if nothing is wrong, halts it for review. A patch closes.
    pub fn slice_done(&self) -> Result<Evidence> {
        let project = self.project()?;
        match evidence::slice_done(&project)? {
            Some(evidence) => Ok(evidence),
            None => {
                let situation = status::situation(&project, &access::current(&project)?);
                refuse(format!("no slice is open. {situation}"))
            }
        }
    }

    /// The slice in review, or the open one so far, or the last that was finished.
    pub fn review(&self) -> Result<Review> {
        view::current(&self.project()?)
    }

    /// Checks the work tree, or the commit or tree `head`, against the signers that `base` allows.
    pub fn verify(&self, base: &str, head: Option<&str>) -> Result<Verification> {
        verify::verify(&self.project()?, base, head)
    }

    /// The files that changed without approval.
    pub fn held_files(&self) -> Result<Vec<String>> {
        Ok(access::current(&self.any_project()?)?.facts.held_files)
    }

    /// Brings stray changes back to how they were just before the command, and keeps what that
    /// replaces. Without a person at a terminal, only a new file or one that the command named, and
    /// only if it has not changed since.
    pub fn restore(&self, paths: &[PathBuf]) -> Result<Restored> {
        restore::restore(&self.any_project()?, &self.absolute(paths))
    }
}

/// A person's decisions.
impl Engine {
    /// Whether a person's decision would count right now.
    pub fn presence(&self) -> Result<Presence> {
        let project = self.any_project()?;
        Ok(person::presence(&project, &store::read(&project)?))
    }

    /// What `approve` would show: the named plan or the next thing that waits, or else a plan
    /// that was revoked, or begun elsewhere.
    pub fn pending(&self, plan: Option<&str>) -> Result<Option<Pending>> {
        self.to_show(|project| pending::next(project, plan, true))
    }

    /// Only what the agent is waiting for.
    pub fn waiting(&self) -> Result<Option<Pending>> {
        pending::next(&self.project()?, None, false)
    }

    /// The changes since `base` that no review covers, for a person to sign.
    pub fn pending_diff(&self, base: &str) -> Result<Option<Pending>> {
        self.to_show(|project| verify::pending_diff(project, base))
    }

    /// The branch's unreviewed patches and edits as one review, unless a plan is active or a hold
    /// stands.
    pub fn pending_leftovers(&self) -> Result<Option<Pending>> {
        self.to_show(|project| leftovers::pending(project, &access::current(project)?.state))
    }

    fn to_show(
        &self,
        find: impl FnOnce(&Project) -> Result<Option<Pending>>,
    ) -> Result<Option<Pending>> {
        let project = self.project()?;
        Ok(find(&project)?.map(|pending| key_warning::added_to(&project, pending)))
    }

    /// Signs what the person was shown, unless it has changed since. Says what was recorded.
    pub fn approve(&self, pending: &Pending) -> Result<String> {
        approve::approve(&self.project()?, pending, &Feedback::default())
    }

    /// The same with comments, or with leave to run ahead.
    pub fn approve_with(&self, pending: &Pending, feedback: &Feedback) -> Result<String> {
        approve::approve(&self.project()?, pending, feedback)
    }

    /// Lets the agent go on past this many halts of the active plan. `usize::MAX` means all.
    pub fn run_ahead(&self, halts: usize) -> Result<String> {
        grants::run_ahead(&self.project()?, halts)
    }

    /// Sends back what waits. The reason reaches the agent at its next event, and each line of it
    /// in the form `path:line: text` as a comment.
    pub fn reject(&self, reason: &str) -> Result<String> {
        reject::waiting(&self.project()?, &Feedback::parse(reason))
    }

    /// Notes that the person has read this. If they then [`reject`](Self::reject) it, its next
    /// round shows what has changed.
    pub fn note_read(&self, pending: &Pending) -> Result<()> {
        reject::note_read(&self.project()?, pending)
    }

    /// What waits in all of this user's work trees. The engine's folder need not be in one.
    pub fn inbox(&self) -> Inbox {
        let roots = inbox::roots(&self.environment, &self.folder).into_iter();
        inbox::joined(roots.map(|root| inbox::of_tree(&discovery::load(&self.environment, &root))))
    }

    /// As [`presence`](Self::presence), for the work tree of this user in which it is worst.
    pub fn presence_everywhere(&self) -> (Presence, PathBuf) {
        desk::presence(&self.environment, &self.folder)
    }

    /// Opens a desk for all of this user's work trees. It needs a person at a terminal.
    pub fn open_desk(&self) -> Result<Desk> {
        Desk::open(&self.environment, &self.folder)
    }

    /// Waits until the person has decided, for at most `longest` and while `goes_on` says so.
    pub fn wait(&self, longest: Duration, goes_on: &dyn Fn() -> bool) -> Result<Waited> {
        wait::wait(&self.project()?, longest, goes_on)
    }

    /// Keeps held and unknown changes. They join the review of the current slice, if there is one.
    pub fn accept(&self, paths: &[PathBuf]) -> Result<Vec<String>> {
        strays::accept(&self.any_project()?, &self.absolute(paths))
    }

    /// Opens globs without a plan, and gives the time at which that ends. The globs start at the
    /// working folder.
    pub fn allow(&self, globs: &[String], length: Duration) -> Result<String> {
        grants::allow(&self.project()?, &self.folder, globs, length)
    }

    /// Opens all but the protected paths, and gives the time at which that ends.
    pub fn pause(&self, length: Duration) -> Result<String> {
        grants::pause(&self.project()?, length)
    }

    /// Ends a pause.
    pub fn resume(&self) -> Result<()> {
        grants::resume(&self.project()?)
    }

    /// Sets aside a rule's check, a linter's code or a linter, until the plan ends.
    pub fn waive(&self, id: &str, reason: &str) -> Result<()> {
        grants::waive(&self.project()?, id, reason)
    }

    /// Withdraws the active plan's approval and every grant, pause and waiver. Signed reviews
    /// stay. Gives the plan's name, if one was active.
    pub fn revoke(&self) -> Result<Option<String>> {
        grants::revoke(&self.any_project()?)
    }

    /// Abandons the active plan, or the one that waits, and gives its name. Its files stay.
    pub fn close_plan(&self) -> Result<String> {
        grants::close_plan(&self.any_project()?, None)
    }

    /// Abandons the named plan, which may be a parked one.
    pub fn close_named_plan(&self, plan: &str) -> Result<String> {
        grants::close_plan(&self.any_project()?, Some(plan))
    }
}

/// Rules.
impl Engine {
    /// The rules in force, and the files that could not be read.
    pub fn rules(&self) -> Result<RuleBook> {
        Ok(book::load(&self.project()?, true))
    }

    /// The rules in force, with every problem that an audit finds.
    pub fn check_rules(&self) -> Result<RuleBook> {
        audit::check_rules(&self.project()?)
    }

    /// A sentence for each check whose `command` could be a script or a forbidden command.
    pub fn ambiguous_checks(&self) -> Result<Vec<String>> {
        Ok(audit::ambiguous_checks(&self.project()?))
    }

    /// The rules that a conversation was sent, and why. The start of its id is enough; without one,
    /// it is the conversation that was last sent a rule.
    pub fn sent_rules(&self, conversation: Option<&str>) -> Result<SentRules> {
        sent::in_conversation(&self.project()?, conversation.unwrap_or_default())
    }

    /// Which of these rules were sent most in this work tree, and which never.
    pub fn rule_use(&self, rules: &[writ::Rule]) -> Result<RuleUse> {
        Ok(sent::usage(&self.project()?, rules))
    }

    /// The embedding model, if it is installed.
    pub fn encoder(&self) -> Option<Encoder> {
        index::encoder(self.environment.home_folder())
    }

    /// The complete, current index; it is built first if need be. `progress` gets the number of
    /// rules embedded so far, and the number to embed.
    pub fn index(&self, progress: &dyn Fn(usize, usize)) -> Result<Index> {
        index::complete(&self.project()?, progress)
    }

    /// Brings the index, and all that hooks keep about the rules, up to date.
    pub fn index_rules(&self, progress: &dyn Fn(usize, usize)) -> Result<RuleBook> {
        let project = self.project()?;
        index::complete(&project, progress)?;
        index::forget_checks(&project);
        languages::refresh(&project);
        Ok(book::load(&project, true))
    }

    /// Checks a rule in Markdown against the existing ones, and leaves it for a person to approve.
    /// Gives its path.
    pub fn propose_rule(&self, markdown: &str) -> Result<String> {
        propose::propose_rule(&self.project()?, markdown)
    }

    /// Adds a real prompt to the `asks` of one of the team's rules, and gives the rule's file. Only
    /// a person may.
    pub fn add_ask(&self, rule: &str, prompt: &str) -> Result<String> {
        let project = self.project()?;
        person::require_terminal(&project)?;
        asks::add(&project, rule, prompt)
    }

    /// Imports rule files, and the rule files in folders. A second import adds nothing.
    pub fn import_rules(&self, paths: &[PathBuf]) -> Result<Imported> {
        import::import_rules(&self.project_for_setup()?, &self.absolute(paths))
    }

    /// Prompts from the local journal, and from transcripts: the given files and folders, or else
    /// those that the hosts keep for this project.
    pub fn collect_prompts(&self, transcripts: &[impl AsRef<Path>]) -> Result<Vec<RealQuery>> {
        queries::collect_prompts(&self.project()?, &self.absolute(transcripts))
    }

    /// The subjects of commits whose message names a rule or one of its linter codes, with that
    /// name taken out.
    pub fn mine_commits(&self) -> Result<Vec<RealQuery>> {
        queries::mine_commits(&self.project()?)
    }
}

/// Set-up.
impl Engine {
    /// What guarding this project would change. Nothing is written.
    pub fn plan_init(&self, setup: &Setup) -> Result<Changes> {
        init::plan(&self.environment, &self.folder, setup)
    }

    /// What taking the guard off would change: off this project, or out of the user's own settings.
    pub fn plan_uninstall(&self, user_level: bool) -> Result<Changes> {
        match user_level {
            true => uninstall::plan_for_user(&self.environment),
            false => uninstall::plan_for_project(&self.any_project()?),
        }
    }

    /// Makes the changes that [`plan_init`](Self::plan_init) or
    /// [`plan_uninstall`](Self::plan_uninstall) gave.
    pub fn apply(&self, changes: &Changes) -> Result<()> {
        self.any_project().iter().try_for_each(person::refuse_agent)?;
        edits::apply(&self.environment, changes)
    }

    /// Lists an SSH public key among the project's signers, under `name` or its own comment.
    /// One that is listed already keeps its name.
    /// With `is_own`, this machine's approvals are signed by it from now on.
    pub fn add_signer(&self, key: &Path, name: Option<&str>, is_own: bool) -> Result<()> {
        let name = name.map(str::to_owned);
        self.list_signer(key, &NewSigner { name, is_own, ..NewSigner::default() })
    }

    /// As [`add_signer`](Self::add_signer), and also for commits or until a given day.
    pub fn list_signer(&self, key: &Path, signer: &NewSigner) -> Result<()> {
        signers::add(&self.project_for_setup()?, &self.folder.join(key), signer)
    }

    /// Ends the keys of the signer with this name, or the key in this file. Gives their number.
    pub fn withdraw_signer(&self, who: &str) -> Result<usize> {
        signers::withdraw(&self.project_for_setup()?, who, &self.folder.join(who))
    }

    /// Removes the finished plans and the gate files that `base` has, and gives their paths.
    pub fn prune(&self, base: &str) -> Result<Vec<String>> {
        prune::prune(&self.project_for_setup()?, base)
    }

    /// Checks the config, hooks, model, index, linters, keys and work trees.
    pub fn doctor(&self) -> Result<Vec<Diagnosis>> {
        doctor::examine(&self.any_project()?)
    }

    /// Packs the model from a folder with its `vocab.txt` and `model.safetensors`.
    pub fn install_model(&self, folder: &Path) -> Result<()> {
        Ok(Encoder::pack(&self.folder.join(folder), &self.model_destination()?)?)
    }

    /// Downloads and packs the model. `progress` gets the bytes received and expected.
    #[cfg(feature = "download")]
    pub fn download_model(&self, endpoint: &str, progress: &dyn Fn(u64, u64)) -> Result<()> {
        Ok(Encoder::download(endpoint, &self.model_destination()?, progress)?)
    }

    fn model_destination(&self) -> Result<PathBuf> {
        let home = self.environment.home_folder();
        std::fs::create_dir_all(home.0).map_err(Error::io(home.0))?;
        Ok(home.model())
    }
}
