//! Questions, and the lines that answer them.

use std::{
    io::{Result, Write},
    time::Duration,
};

use console::style;

use crate::view::say;

pub fn pose(question: &str) -> Result<()> {
    write!(std::io::stdout(), "{} ", style(question).bold())?;
    std::io::stdout().flush()
}

/// Returns `None` at the end of input.
pub fn read_line() -> Result<Option<String>> {
    Ok(std::io::stdin().lines().next().transpose()?.map(|line| line.trim().to_owned()))
}

/// Asks a question and reads one line. Returns `None` at the end of input.
pub fn ask(question: &str) -> Result<Option<String>> {
    pose(question).and_then(|()| read_line())
}

/// Whether [`read_line`] would return within this time.
#[cfg(unix)]
pub fn has_line_within(time: Duration) -> bool {
    use rustix::event::{PollFd, PollFlags, poll};
    let (input, time) = (std::io::stdin(), time.try_into().ok());
    poll(&mut [PollFd::new(&input, PollFlags::IN)], time.as_ref()) != Ok(0)
}

#[cfg(windows)]
pub fn has_line_within(time: Duration) -> bool {
    let start = std::time::Instant::now();
    while !super::windows::has_line() {
        if start.elapsed() >= time {
            return false;
        }
        std::thread::sleep(Duration::from_millis(25));
    }
    true
}

/// Discards pending input, so that keys pressed before a question appeared cannot answer it.
pub fn discard_typed() -> Result<()> {
    #[cfg(unix)]
    rustix::termios::tcflush(std::io::stdin(), rustix::termios::QueueSelector::IFlush)?;
    #[cfg(windows)]
    super::windows::discard_typed()?;
    Ok(())
}

/// Repeats a question until the answer is yes, no or empty. The end of input counts as no.
pub fn confirm(question: &str, default: bool) -> Result<bool> {
    loop {
        match ask(&format!("{question} [{}]", if default { "Y/n" } else { "y/N" }))?
            .map(|answer| answer.to_lowercase())
            .as_deref()
        {
            Some("") => return Ok(default),
            Some("y" | "yes") => return Ok(true),
            Some("n" | "no") | None => return Ok(false),
            Some(_) => say("Please answer y or n, and nothing else."),
        }
    }
}
