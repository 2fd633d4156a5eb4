//! Keeps other web sites out. Any page in the user's browser can send requests to loopback, under its own Origin or,
//! by pointing its DNS name there, under its own Host.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::{Refusal, Shared};

pub(super) async fn check(
    State(shared): State<Arc<Shared>>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let host = request.headers().get(header::HOST).and_then(|host| host.to_str().ok());
    if !host.is_some_and(is_loopback) {
        return Err((StatusCode::FORBIDDEN, "this server answers only to a loopback Host".into()));
    }
    let origin = request.headers().get(header::ORIGIN).cloned();
    let allowed = |origin: &HeaderValue| origin.to_str().is_ok_and(|o| is_allowed(o, &shared.options.allowed_origins));
    if !origin.as_ref().is_none_or(allowed) {
        return Err((StatusCode::FORBIDDEN, "this Origin is not allowed: see fanin serve --allow-origin".into()));
    }

    // fanin's requests are simple ones, but some browsers ask first when a public page calls a private address.
    let mut response = match *request.method() {
        Method::OPTIONS => [
            ("access-control-allow-methods", "GET, POST"),
            ("access-control-allow-private-network", "true"),
            ("access-control-max-age", "7200"),
        ]
        .into_response(),
        _ => next.run(request).await,
    };
    let headers = response.headers_mut();
    headers.insert(header::VARY, HeaderValue::from_static("origin"));
    // A page from one build must not meet an engine from another.
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    // These isolate the page, which is what gives it SharedArrayBuffer for the ring transport.
    headers.insert("cross-origin-opener-policy", HeaderValue::from_static("same-origin"));
    headers.insert("cross-origin-embedder-policy", HeaderValue::from_static("require-corp"));
    if let Some(origin) = origin {
        headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    }
    Ok(response)
}

fn is_allowed(origin: &str, listed: &[String]) -> bool {
    origin.strip_prefix("http://").or_else(|| origin.strip_prefix("https://")).is_some_and(is_loopback)
        || listed.iter().any(|listed| listed.trim_end_matches('/').eq_ignore_ascii_case(origin))
}

/// Whether a host, with or without a port, can only be this machine.
fn is_loopback(authority: &str) -> bool {
    authority.parse::<Authority>().is_ok_and(|parsed| {
        let host = parsed.host();
        let is_loopback_ip = host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback());
        !authority.contains('@') && (is_loopback_ip || host.eq_ignore_ascii_case("localhost"))
    })
}
