//! HTTP, within limits on size, time and the number of connections.

use std::{io, sync::Arc, thread, time::Duration};

use http_body_util::{BodyExt, Full, Limited};
use hyper::{
    Method, Request, Response, StatusCode,
    body::{Bytes, Incoming},
    header::CONTENT_TYPE,
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    net::TcpListener,
    sync::Semaphore,
    time::{sleep, timeout},
};

use super::{
    Closer, Shared,
    api::{self, Failure},
    assets, guard,
};

const MOST_CONNECTIONS: usize = 64;
const LARGEST_HEAD: usize = 64 * 1024;
const LARGEST_BODY: usize = 1024 * 1024;
/// How long a request's head may take to arrive, and then its body.
const PATIENCE: Duration = Duration::from_secs(5);
const JSON: &str = "application/json";

async fn read(body: Incoming) -> Result<Bytes, Failure> {
    match timeout(PATIENCE, Limited::new(body, LARGEST_BODY).collect()).await {
        Ok(Ok(body)) => Ok(body.to_bytes()),
        Ok(Err(_)) => Err(Failure::new(StatusCode::PAYLOAD_TOO_LARGE, "that is over 1 MiB")),
        Err(_) => Err(Failure::new(StatusCode::REQUEST_TIMEOUT, "the request took too long")),
    }
}

/// The type and the content of the reply.
async fn answer(
    shared: Arc<Shared>,
    request: Request<Incoming>,
) -> Result<(&'static str, String), Failure> {
    let (head, body) = request.into_parts();
    guard::check_host(&head.headers, &shared.authority)?;
    match (head.method, head.uri.path().strip_prefix("/api/")) {
        (Method::GET, None) => assets::at(head.uri.path()).ok_or_else(Failure::not_found),
        (Method::POST, Some(name)) => {
            guard::check_origin(&head.headers, &shared.authority)?;
            let credential = guard::credential(&head.headers);
            let reply = api::call(shared, name, credential, read(body).await?).await?;
            Ok((JSON, reply.to_string()))
        }
        _ => Err(Failure::not_found()),
    }
}

async fn respond(
    shared: Arc<Shared>,
    request: Request<Incoming>,
) -> hyper::http::Result<Response<Full<Bytes>>> {
    let (status, (kind, content)) = match answer(shared, request).await {
        Ok(reply) => (StatusCode::OK, reply),
        Err(failure) => (failure.status, (JSON, failure.to_json().to_string())),
    };
    let mut response = Response::builder().status(status).header(CONTENT_TYPE, kind);
    for (name, value) in guard::REPLY_HEADERS {
        response = response.header(name, value);
    }
    response.body(content.into())
}

async fn accept_all(listener: TcpListener, shared: Arc<Shared>) {
    let places = Arc::new(Semaphore::new(MOST_CONNECTIONS));
    while let Ok(place) = places.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        let _ = stream.set_nodelay(true);
        let shared = shared.clone();
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(PATIENCE)
            .max_buf_size(LARGEST_HEAD)
            .serve_connection(
                TokioIo::new(stream),
                service_fn(move |request| respond(shared.clone(), request)),
            );
        tokio::spawn(async move {
            // A client that hangs up or stalls is no fault of the desk.
            let _ = connection.await;
            drop(place);
        });
    }
}

/// Serves on a thread of its own, and sends on `closer` at Ctrl-C.
pub fn start(
    listener: std::net::TcpListener,
    shared: Arc<Shared>,
    closer: Closer,
) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    listener.set_nonblocking(true)?;
    let listener = runtime.block_on(async { TcpListener::from_std(listener) })?;
    runtime.spawn(async move { tokio::signal::ctrl_c().await.map(|()| closer.send(None)) });
    thread::spawn(move || runtime.block_on(accept_all(listener, shared)));
    Ok(())
}
