//! Fetches the model's source files from a Hugging Face endpoint.

use std::{io::Read, sync::Arc, time::Duration};

use ureq::{
    Agent, Body,
    tls::{RootCerts, TlsConfig},
};

use super::{MODEL_NAME, MODEL_REVISION};
use crate::error::{Error, Result};

const LARGEST_FILE: u64 = 128 << 20;

/// How often a busy or failing server is asked.
const ATTEMPTS: u32 = 5;

const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// How long to wait after a failed attempt: what the server asks for, or else 1, 2, 4 and 8 s.
fn pause(attempt: u32, retry_after: Option<&str>) -> Duration {
    let asked = retry_after.and_then(|seconds| seconds.trim().parse().ok());
    Duration::from_secs(asked.unwrap_or(1 << (attempt - 1))).min(LONGEST_PAUSE)
}

/// A server that cannot be reached is not tried again, so that an offline install does not wait.
fn request(agent: &Agent, url: &str) -> std::result::Result<Body, String> {
    let mut attempt = 1;
    loop {
        let response = agent.get(url).call().map_err(|error| format!("no answer: {error}"))?;
        let status = response.status();
        if status.is_success() {
            return Ok(response.into_body());
        } else if status.as_u16() != 429 && !status.is_server_error() {
            return Err(format!("the server answered {status}"));
        } else if attempt == ATTEMPTS {
            return Err(format!("the server answered {status}, after {ATTEMPTS} attempts"));
        }
        let asked = response.headers().get("retry-after").and_then(|value| value.to_str().ok());
        std::thread::sleep(pause(attempt, asked));
        attempt += 1;
    }
}

// `ring` has no post-quantum key exchange. That is acceptable here, because the files are public
// and are checked against pinned digests.
#[allow(deprecated)]
pub(super) fn fetch(endpoint: &str, name: &str, progress: &dyn Fn(u64, u64)) -> Result<Vec<u8>> {
    let url =
        format!("{}/{MODEL_NAME}/resolve/{MODEL_REVISION}/{name}", endpoint.trim_end_matches('/'));
    let failed = |error: &dyn std::fmt::Display| Error::Model(format!("{url}: {error}"));
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let agent = Agent::config_builder()
        .http_status_as_error(false)
        .tls_config(tls.build())
        .timeout_connect(Some(Duration::from_secs(15)))
        .timeout_recv_response(Some(Duration::from_secs(120)))
        .timeout_recv_body(Some(Duration::from_secs(1800)))
        .build()
        .new_agent();
    let body = request(&agent, &url).map_err(|e| failed(&e))?;
    let total = body.content_length().unwrap_or(0);
    let mut reader = body.into_reader().take(LARGEST_FILE);
    let mut bytes = Vec::new();
    while (&mut reader).take(1 << 18).read_to_end(&mut bytes).map_err(|e| failed(&e))? > 0 {
        progress(bytes.len() as u64, total);
    }
    Ok(bytes)
}
