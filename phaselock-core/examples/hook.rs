//! Answers one hook payload: `hook PROJECT HOST [EVENT] < payload.json`.

use std::{error::Error, io::Read, process::ExitCode};

use phaselock_core::{Engine, Environment};

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [project, host, event @ ..] = &arguments[..] else {
        return Err("usage: hook PROJECT HOST [EVENT]".into());
    };
    let mut payload = Vec::new();
    std::io::stdin().read_to_end(&mut payload)?;

    let engine = Engine::new(project, Environment::from_variables(std::env::var_os));
    let reply = engine.hook(host.parse()?, event.first().map(String::as_str), &payload);
    print!("{}", reply.stdout);
    eprint!("{}", reply.stderr);
    Ok(reply.exit_code.into())
}
