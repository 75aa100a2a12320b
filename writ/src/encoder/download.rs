//! Fetches the model's source files from a Hugging Face endpoint.

use std::{io::Read, sync::Arc, time::Duration};

use ureq::tls::{RootCerts, TlsConfig};

use super::{MODEL_NAME, MODEL_REVISION};
use crate::error::{Error, Result};

const LARGEST_FILE: u64 = 128 << 20;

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
    let agent = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .timeout_connect(Some(Duration::from_secs(15)))
        .timeout_recv_response(Some(Duration::from_secs(120)))
        .timeout_recv_body(Some(Duration::from_secs(1800)))
        .build()
        .new_agent();
    let body = agent.get(&url).call().map_err(|e| failed(&e))?.into_body();
    let total = body.content_length().unwrap_or(0);
    let mut reader = body.into_reader().take(LARGEST_FILE);
    let mut bytes = Vec::new();
    while (&mut reader).take(1 << 18).read_to_end(&mut bytes).map_err(|e| failed(&e))? > 0 {
        progress(bytes.len() as u64, total);
    }
    Ok(bytes)
}
