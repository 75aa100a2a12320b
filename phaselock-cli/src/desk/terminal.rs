//! The desk's terminal, which gives out addresses.

use std::{
    error::Error,
    io,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use console::style;

use super::{Closer, Shared, access::new_secret, lock};
use crate::view::{say, warn};

/// Other processes can read a browser's arguments, so a token that is passed there ends soon.
const LIFE_IN_ARGUMENTS: Duration = Duration::from_secs(60);
const LIFE_ON_SCREEN: Duration = Duration::from_secs(600);

fn new_address(shared: &Shared, life: Duration) -> Result<String, getrandom::Error> {
    let token = new_secret()?;
    lock(&shared.access).offer_token(token.clone(), Instant::now() + life);
    let address = format!("http://{}/#token={token}", shared.authority);
    say(format!("The desk is at {address}"));
    let life = humantime::format_duration(life);
    let hint =
        format!("It works once, within {life}. Enter gives a new one; Ctrl-C closes the desk.");
    say(style(hint).dim());
    Ok(address)
}

pub fn report_second_use() {
    say(style(
        "\x07The address was used a second time, so every page is signed out. If that was not you, \
         something else on this machine has read it: check `phaselock log` in your projects.",
    )
    .red());
    say("Press Enter for a new address.");
}

/// Waits for a line, and says whether there was one. It reads only while no key is signing, so
/// that it never takes a passphrase.
#[cfg(unix)]
fn next_line(shared: &Shared) -> io::Result<bool> {
    use rustix::{
        event::{PollFd, PollFlags, Timespec, poll},
        io::{read, retry_on_intr},
    };
    let input = io::stdin();
    let is_ready = |patience: Option<&Timespec>| {
        retry_on_intr(|| poll(&mut [PollFd::new(&input, PollFlags::IN)], patience)).map(|n| n > 0)
    };
    loop {
        is_ready(None)?;
        let _keyboard = lock(&shared.keyboard);
        if is_ready(Some(&Timespec::default()))? {
            return Ok(retry_on_intr(|| read(&input, &mut [0; 4096]))? > 0);
        }
    }
}

/// A read cannot be called off here, so it starts only once no page could ask for a signature.
#[cfg(not(unix))]
fn next_line(shared: &Shared) -> io::Result<bool> {
    while !lock(&shared.access).is_shut(Instant::now()) {
        thread::sleep(Duration::from_millis(500));
    }
    Ok(io::stdin().read_line(&mut String::new())? > 0)
}

/// Prints the first address, and another for each Enter. The end of input closes the desk.
pub fn start(
    shared: Arc<Shared>,
    opens_browser: bool,
    closer: Closer,
) -> Result<(), Box<dyn Error>> {
    let life = if opens_browser { LIFE_IN_ARGUMENTS } else { LIFE_ON_SCREEN };
    let address = new_address(&shared, life)?;
    if opens_browser {
        // Some openers return only when the browser ends.
        thread::spawn(move || {
            if open::that(address).is_err() {
                warn(&"no browser could be started; open the address yourself");
            }
        });
    }
    thread::spawn(move || {
        while next_line(&shared).unwrap_or(false) {
            new_address(&shared, LIFE_ON_SCREEN).err().inspect(warn);
        }
        closer.send(None)
    });
    Ok(())
}
