//! Random days of work against real git: two agents, a person, git's moves, killed calls, lost
//! state, running ahead, parked plans and explorations. A small model beside the engine says what
//! must hold after every step.
//!
//! `PHASELOCK_MODEL_SECONDS=1800` goes on with further seeds for that long, from
//! `PHASELOCK_MODEL_SEED` if that is set.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
    time::{Duration, Instant},
};

use phaselock_core::{Feedback, Status, Subject};
use serde_json::json;

use crate::shop::Shop;

const FILES: [&str; 4] = ["a.txt", "b.txt", "c.txt", "new.txt"];
const SEEDS: u64 = 5;
const STEPS: usize = 50;

struct Day {
    shop: Shop,
    random: fastrand::Rng,
    /// What happened, for the message of a failure.
    story: Vec<String>,
    lines_written: usize,
    /// Each line, with its sign, that a review showed before it was approved.
    approved: BTreeSet<String>,
    persons_lines: Vec<String>,
    /// The files on which the last step may have started a hold.
    may_be_held: BTreeSet<&'static str>,
    /// For each slice, the calls in it that changed a file outside it.
    calls_outside: BTreeMap<String, usize>,
    /// A person's lines that were saved while a command named their file.
    saved_meanwhile: BTreeSet<String>,
    /// How often each lane was really taken.
    lanes: BTreeMap<&'static str, usize>,
    /// Each file that may have joined a slice, with that slice. The agent may then edit it there.
    accepted: BTreeSet<(String, String)>,
}

impl Day {
    fn new(seed: u64) -> Self {
        let shop = Shop::new();
        for file in &FILES[..3] {
            shop.put(file, &(0..12).map(|n| format!("{file} {n}\n")).collect::<String>());
        }
        shop.commit();
        shop.git("switch -qc feature");
        Self {
            shop,
            random: fastrand::Rng::with_seed(seed),
            story: vec![format!("seed {seed}")],
            lines_written: 0,
            approved: BTreeSet::new(),
            persons_lines: Vec::new(),
            may_be_held: BTreeSet::new(),
            calls_outside: Default::default(),
            saved_meanwhile: BTreeSet::new(),
            lanes: BTreeMap::new(),
            accepted: BTreeSet::new(),
        }
    }

    fn file(&mut self) -> &'static str {
        FILES[self.random.usize(..FILES.len())]
    }

    /// The file's text with one more line, which is like no other, and that line. Now and then one
    /// of the first commit's lines goes too.
    fn edited(&mut self, file: &str, who: &str) -> (String, String) {
        self.lines_written += 1;
        let (text, line) =
            (self.shop.read(file), format!("{who} wrote {} here", self.lines_written));
        let doomed = format!("{file} {}", self.random.usize(..40));
        let mut lines: Vec<_> = text.lines().filter(|line| *line != doomed).collect();
        lines.insert(self.random.usize(..=lines.len()), &line);
        (lines.join("\n") + "\n", line)
    }

    fn person_edits(&mut self, file: &str) {
        let (text, line) = self.edited(file, "the person");
        self.shop.put(file, &text);
        self.persons_lines.push(line);
    }

    /// A commit on main, as a teammate's merged work is, made without touching the work tree.
    fn main_moves(&mut self) {
        let other = self.shop.home().join("main");
        if !other.exists() {
            self.shop.git(&format!("worktree add -q {} main", other.display()));
        }
        self.lines_written += 1;
        let file = other.join(FILES[self.random.usize(..3)]);
        let line = format!("upstream wrote {} here\n", self.lines_written);
        fs::write(&file, line + &fs::read_to_string(&file).unwrap()).unwrap();
        self.shop.git(&format!("-C {} commit -qam Upstream", other.display()));
    }

    fn person_takes_main(&mut self, verb: &str) {
        self.main_moves();
        self.shop.commit();
        if self.shop.try_git(&format!("{verb} -q main")).is_none() {
            self.shop.git(&format!("{verb} --abort"));
        }
    }

    /// One opaque call of the agent. `act` gives the files that changed while it ran, other than by
    /// a move of git's or a write that the gate allowed.
    fn command(&mut self, text: &str, act: impl FnOnce(&mut Self) -> Vec<&'static str>) {
        let (status, is_reported) = (self.shop.agent.status().unwrap(), self.random.u8(..5) > 0);
        let call = self.story.len().to_string();
        let tool = json!({"kind": "shell", "command": text});
        let event = |name| json!({"event": name, "session": "agent", "call": call, "tool": tool});
        if self.shop.hook(&event("before"))["deny"].is_string() {
            return self.story.push(format!("`{text}` is denied"));
        }
        let mut changed = act(self);
        self.story
            .push(format!("`{text}` changes {changed:?}; its end is reported: {is_reported}"));
        self.shop.hook(&if is_reported {
            event("after")
        } else {
            json!({"event": "prompt", "session": "agent"})
        });
        let slice = slice_of(&status);
        changed.retain(|file| !is_writable(&status, file));
        let calls = self.calls_outside.entry(slice.clone()).or_default();
        *calls += usize::from(!changed.is_empty() && is_reported && status.state == "open");
        let is_by_timing = is_reported && (status.state != "open" || *calls >= 3);
        self.may_be_held.extend(changed.iter().filter(|file| is_by_timing || text.contains(*file)));
        let now = self.shop.agent.status().unwrap();
        let has_joined = |file: &str| self.accepted.contains(&(file.into(), slice.clone()));
        for file in changed.iter().filter(|file| text.contains(*file) && !has_joined(file)) {
            assert!(now.hold.contains(&(*file).into()), "{file} is not held: {:#?}", self.story);
        }
    }

    fn script(&mut self) {
        let (file, other, meanwhile) = (self.file(), self.file(), self.random.u8(..8));
        let text = if self.random.bool() { format!("./tool {file}") } else { "./tool".into() };
        self.command(&text, |day| {
            let mut changed = Vec::new();
            match meanwhile {
                0 | 1 => {
                    day.person_edits(other);
                    day.saved_meanwhile.extend(day.persons_lines.last().cloned());
                    changed.push(other);
                }
                2 => day.writes("second agent", other),
                3 if day.shop.git("status --porcelain").is_empty() => {
                    day.person_takes_main("merge")
                }
                _ => {}
            }
            if day.random.bool() {
                let (text, _) = day.edited(file, "a script");
                day.shop.put(file, &text);
                changed.push(file);
            }
            changed
        });
    }

    fn discard(&mut self) {
        let steps: &[&str] =
            if self.random.bool() { &["reset -q --hard"] } else { &["stash -q", "stash clear"] };
        let is_spelt_out = self.random.bool();
        let text =
            if is_spelt_out { format!("git {}", steps.join(" && git ")) } else { "./tidy".into() };
        self.command(&text, |day| {
            let before = FILES.map(|file| (file, day.shop.read(file)));
            // Plans and gate files are committed first: losing those is another story.
            day.shop.git("add .phaselock");
            day.shop.try_git("commit -qm Plans .phaselock");
            steps.iter().for_each(|step| drop(day.shop.git(step)));
            before
                .into_iter()
                .filter(|(file, text)| day.shop.read(file) != *text)
                .map(|(file, _)| file)
                .collect()
        });
    }

    fn writes(&mut self, who: &str, file: &str) {
        let (text, _) = self.edited(file, who);
        let tool = json!({"kind": "write", "path": file, "content": text});
        let outcome = self.shop.call(who, tool, || self.shop.put(file, &text));
        self.story.push(format!("the {who} writes {file}: {}", outcome.is_ok()));
    }

    fn person_rejects(&mut self, status: &Status) {
        let is_reopened = self.shop.person.reject("Again").is_ok() && !status.queued.is_empty();
        *self.lanes.entry("reopened").or_default() += usize::from(is_reopened);
    }

    fn agent_plans(&mut self) {
        let name = format!("plan-{}", self.story.len());
        let files =
            [self.file(), if self.random.bool() { "*.txt" } else { self.file() }, self.file()];
        match self.random.u8(..6) {
            0 | 1 => self.shop.plan_of_tier(&name, "explore", &["*.txt"]),
            2 => self.shop.plan_of_tier(&name, "patch", &files[..1]),
            _ => self.shop.plan(&name, &files),
        }
    }

    fn discard_exploration(&mut self) {
        let text = |shop: &Shop| FILES.map(|file| shop.read(file)).concat();
        let before = text(&self.shop);
        let discarded = self.shop.agent.discard_exploration();
        *self.lanes.entry("discarded").or_default() += discarded.map_or(0, |it| it.undone.len());
        let after = text(&self.shop);
        for line in self.persons_lines.iter().filter(|line| !self.saved_meanwhile.contains(*line)) {
            assert!(
                after.contains(line) || !before.contains(line),
                "`{line}` is gone: {:#?}",
                self.story
            );
        }
    }

    /// Approves what waits, or else a new plan, or now and then all that is unreviewed.
    fn person_approves(&mut self, status: &Status) {
        if status.plan.is_none() || self.random.u8(..8) == 0 {
            self.agent_plans();
        }
        let (person, mut feedback) = (&self.shop.person, Feedback::default());
        feedback.ahead = Some(self.random.usize(..4));
        let pending = if self.random.u8(..10) == 0 {
            person.pending_diff("main")
        } else {
            person.pending(None)
        };
        let Some(pending) = pending
            .ok()
            .flatten()
            .filter(|pending| person.approve_with(pending, &feedback).is_ok())
        else {
            return;
        };
        if let Subject::Plan(plan) = pending.subject() {
            *self.lanes.entry("parked").or_default() += usize::from(plan.parks.is_some());
            let slice = slice_of(&person.status().unwrap());
            let joined = FILES.iter().filter(|_| plan.takes_over.is_some());
            self.accepted.extend(joined.map(|file| ((*file).into(), slice.clone())));
        }
        if let Subject::Slice(review) | Subject::Diff(review) = pending.subject() {
            *self.lanes.entry("queued").or_default() += usize::from(review.state == "queued");
            self.approved
                .extend(review.files.iter().flat_map(|file| file.diff.lines()).map(String::from));
            // What was signed is what `verify` accepts, unless a later slice has gone on from it.
            let uncovered = person.verify("main", None).unwrap().uncovered;
            assert!(
                !status.queued.is_empty()
                    || review.files.iter().all(|file| !uncovered.contains(&file.path)),
                "{uncovered:?}: {:#?}",
                self.story
            );
        }
    }

    fn step(&mut self, status: &Status) {
        // A third of the steps move the work on, or few sequences would get as far as a queue.
        let choice = match (self.random.u8(..3), status.state) {
            (0, _) if !status.hold.is_empty() => 28,
            (0, "open") => 32,
            (0, _) => 5,
            _ => self.random.u8(..41),
        };
        let file = self.file();
        let in_slice = FILES.into_iter().find(|file| is_writable(status, file)).unwrap_or(file);
        self.story.push(format!("choice {choice} with {file}, in state {}", status.state));
        let (agent, person) = (self.shop.agent.clone(), self.shop.person.clone());
        match choice {
            0 | 1 if !status.queued.is_empty() => self.person_rejects(status),
            0..=5 => self.person_approves(status),
            6..=8 => self.writes("agent", in_slice),
            9 => self.writes("second agent", file),
            10..=13 => drop(agent.slice_done()),
            14..=18 => self.script(),
            19 => self.discard(),
            20 | 21 => self.person_edits(file),
            22 => self.shop.commit(),
            23 => self.person_takes_main("merge"),
            24 => self.person_takes_main("rebase"),
            25 => {
                self.shop.commit();
                self.shop.git(&format!(
                    "reset -q --soft {}",
                    self.shop.git("merge-base main HEAD").trim()
                ));
                self.shop.commit();
            }
            26 => drop(agent.restore(&[])),
            27 => drop(person.restore(&[])),
            28 => {
                let files = person.accept(&[]).unwrap_or_default().into_iter();
                self.accepted.extend(files.map(|file| (file, slice_of(status))));
            }
            29 if status.paused_until.is_some() => drop(person.resume()),
            29 => drop(person.pause(Duration::from_secs(600))),
            32..=36 => {
                self.writes("agent", in_slice);
                drop(agent.slice_done());
            }
            37 | 38 => self.discard_exploration(),
            39 | 40 => self.person_rejects(status),
            30 => drop(person.close_plan()),
            _ if self.random.bool() => self.shop.put(".phaselock/local/state", "damaged"),
            _ => drop(fs::remove_file(self.shop.root.join(".phaselock/local/state"))),
        }
    }

    fn check(&mut self, before: &Status, now: &Status) {
        let (shop, story) = (&self.shop, &self.story);
        let verification = shop.agent.verify("main", None).unwrap();
        assert_eq!(now.unreviewed_files, verification.uncovered, "{story:#?}");
        let fork = shop.git("merge-base main HEAD");
        for file in &verification.covered {
            let base = shop.try_git(&format!("show {}:{file}", fork.trim())).unwrap_or_default();
            let text = shop.read(file);
            let [old, new] = [&base, &text].map(|text| BTreeSet::from_iter(text.lines()));
            let added = new.difference(&old).map(|line| format!("+{line}"));
            for line in added.chain(old.difference(&new).map(|line| format!("-{line}"))) {
                assert!(self.approved.contains(&line), "nobody saw `{line}` in {file}: {story:#?}");
            }
        }
        let mut everywhere = FILES.map(|file| shop.read(file)).concat();
        everywhere += &all_text_below(&shop.root.join(".phaselock/local/replaced"));
        if self.persons_lines.iter().any(|line| !everywhere.contains(line)) {
            everywhere += &shop.git("log --all --reflog --patch -m");
        }
        for line in &self.persons_lines {
            assert!(everywhere.contains(line), "`{line}` is lost: {story:#?}");
        }
        for file in now.hold.iter().filter(|file| !before.hold.contains(file)) {
            assert!(self.may_be_held.contains(&**file), "{file} is held wrongly: {story:#?}");
        }
        self.may_be_held.clear();
    }
}

fn slice_of(status: &Status) -> String {
    format!("{:?} {:?}", status.plan, status.slice)
}

fn is_writable(status: &Status, file: &str) -> bool {
    let open = status
        .slices
        .iter()
        .find(|slice| status.state == "open" && Some(&slice.slice.id) == status.slice.as_ref());
    status.paused_until.is_some()
        || open.is_some_and(|open| open.slice.files.iter().any(|glob| glob.matches(file)))
}

fn all_text_below(folder: &Path) -> String {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    entries
        .map(|path| fs::read_to_string(&path).unwrap_or_else(|_| all_text_below(&path)))
        .collect()
}

/// Counts what was done, so that the test can tell that it got somewhere.
fn live_through(seed: u64) -> BTreeMap<&'static str, usize> {
    let mut day = Day::new(seed);
    let mut status = day.shop.agent.status().unwrap();
    for _ in 0..STEPS {
        day.step(&status);
        let now = day.shop.agent.status().unwrap();
        day.check(&status, &now);
        status = now;
    }
    let approved = day.approved.iter().filter(|line| line.starts_with(['+', '-']));
    day.lanes.extend([("approved lines", approved.count()), ("sequences", 1)]);
    day.lanes
}

#[test]
fn nothing_is_accepted_unseen_or_lost_and_nobody_is_blamed_wrongly() {
    let number = |name| std::env::var(name).map_or(0, |text| text.parse().unwrap());
    let (first, length) =
        (number("PHASELOCK_MODEL_SEED"), Duration::from_secs(number("PHASELOCK_MODEL_SECONDS")));
    let start = Instant::now();
    let mut totals = BTreeMap::<_, usize>::new();
    let is_due = |seed: &u64| *seed == first || start.elapsed() < length;
    for seed in (first..).step_by(SEEDS as usize).take_while(is_due) {
        std::thread::scope(|scope| {
            let days =
                Vec::from_iter((seed..seed + SEEDS).map(|n| scope.spawn(move || live_through(n))));
            let counts = days.into_iter().flat_map(|day| day.join().unwrap());
            counts.for_each(|(what, count)| *totals.entry(what).or_default() += count);
        });
    }
    println!("With {STEPS} steps in each sequence: {totals:?}");
    for what in ["approved lines", "queued", "reopened", "parked", "discarded"] {
        assert!(totals.get(what).is_some_and(|count| *count > 0), "nothing was {what}");
    }
}
