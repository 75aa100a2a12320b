//! Whether a call of git makes commits, and what it says about signing them.

use super::{Call, among, arguments::Arguments};

/// What a command that makes commits says about their signatures. Git's config decides the rest.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Committing {
    /// Each `NAME=VALUE` that it gives with `-c`.
    pub settings: Vec<String>,
    /// Whether it asks for a signature or declines one.
    pub signs: Option<bool>,
    /// The key that it names with `-S`.
    pub key: Option<String>,
}

impl Committing {
    /// None if the call makes no commit.
    pub fn of(call: &Call) -> Option<Self> {
        let (program, words) = call.words.split_first()?;
        if !among(program.rsplit('/').next()?, "git git.exe") {
            return None;
        }
        let global = Arguments::leading(words, "-C -c --git-dir --work-tree --namespace");
        let (command, words) = global.operands.split_first()?;
        if !among(command, "commit commit-tree merge pull rebase cherry-pick revert am") {
            return None;
        }
        let valued = if command == "rebase" { "-X -S?" } else { "-m -F -X -S? --message --file" };
        let arguments = Arguments::parse(words, valued);
        let (asks, declines) = (arguments.has("-S --gpg-sign"), arguments.has("--no-gpg-sign"));
        let makes_none = |word: &String| among(word, "--abort --quit --ff-only");
        if words.first().is_some_and(makes_none)
            && !words.iter().any(|it| among(it, "--no-ff --ff"))
        {
            return None;
        }
        Some(Self {
            settings: global.values("-c").cloned().collect(),
            signs: (asks || declines || command == "commit-tree").then_some(asks),
            key: arguments.value("-S --gpg-sign").filter(|key| !key.is_empty()).cloned(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::{Call, Committing};

    #[test]
    fn signing_is_read_from_options_and_not_from_the_message() {
        for (command, expected) in [
            ("git status", None),
            ("git rebase --abort", None),
            ("git pull --ff-only", None),
            ("git commit -m -S", Some(None)),
            ("git commit -aSkey", Some(Some(true))),
            ("git -C . merge --no-gpg-sign main", Some(Some(false))),
        ] {
            let call = Call { words: command.split(' ').map(Into::into).collect(), input: None };
            assert_eq!(Committing::of(&call).map(|it| it.signs), expected, "{command}");
        }
    }
}
