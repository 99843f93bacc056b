//! Serves the inspector to this machine's browser.

use std::{
    io::IsTerminal,
    net::{Ipv4Addr, TcpListener},
    sync::Arc,
};

use anyhow::{Context, Result};
use axum::{
    Router,
    extract::State,
    http::{HeaderMap, Method, StatusCode, Uri, header},
    response::{IntoResponse, Response},
};
use causeway::{Asker, Host, RUNTIME};
use causeway_core::{Caller, Error};
use jiff::Timestamp;
use serde_json::json;

use crate::{App, terminal};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Look through memory in the browser, and correct it
    Ui {
        /// The port on 127.0.0.1 [default: any free one]
        #[arg(long, default_value_t = 0, hide_default_value = true)]
        port: u16,
        /// Only print the address
        #[arg(long)]
        no_open: bool,
    },
}

struct Server {
    host: Host,
    caller: Caller,
    /// The page's path. A cookie would also go to every other port of this machine.
    token: String,
}

impl Command {
    pub fn run(self, app: &App) -> Result<()> {
        let Self::Ui { port, no_open } = self;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .map_err(|error| Error::Config(format!("--port {port}: {error}")))?;
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(|error| anyhow::anyhow!("the system gave no random numbers: {error}"))?;
        let token = format!("{:032x}", u128::from_le_bytes(random));
        let url = format!("http://{}/{token}/", listener.local_addr()?);
        let server = Arc::new(Server { host: app.open(&app.settings()?)?, caller: app.caller(), token });

        app.show(&json!({"url": url}), || url.clone())?;
        terminal::remark("Whoever has this address can read and change your memory until you stop it with Ctrl-C.");
        if !no_open && std::io::stdout().is_terminal() && open::that_detached(&url).is_err() {
            terminal::remark("No browser could be started: open the address yourself.");
        }
        listener.set_nonblocking(true)?;
        let routes = Router::new().fallback(answer).with_state(server.clone());
        let served = RUNTIME.block_on(async {
            let interrupted = async { drop(tokio::signal::ctrl_c().await) };
            axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).with_graceful_shutdown(interrupted).await
        });
        served.context("serving the inspector")
    }
}

impl Server {
    /// Why a request is turned away, if it is.
    fn objection(&self, method: &Method, uri: &Uri, headers: &HeaderMap) -> Option<&'static str> {
        let value = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        // Any port will do, since a tunnel has its own. Another name would be a site that points itself at this machine.
        let is_local = |host: &&str| matches!(host.split(':').next(), Some("127.0.0.1" | "localhost"));
        let Some(host) = value(header::HOST).filter(is_local) else {
            return Some("The Host header does not name this machine.");
        };
        let is_own = value(header::ORIGIN).map_or(method.is_safe(), |origin| origin == format!("http://{host}"));
        if !is_own {
            return Some("The request does not come from the inspector's own page.");
        }
        let given = uri.path().trim_matches('/');
        let differences = given
            .bytes()
            .zip(self.token.bytes())
            .fold(given.len() ^ self.token.len(), |all, (one, other)| all | usize::from(one ^ other));
        (differences != 0).then_some("Open the whole address that `causeway ui` printed. It is new at each start.")
    }

    fn respond(&self, method: &Method, uri: &Uri, body: &str) -> Result<Response> {
        let (method, query) = (method.to_string(), uri.query().unwrap_or_default().into());
        let request =
            causeway::inspector::Request { method, path: "/".into(), query, body: body.into(), editable: true };
        let reply = Asker { host: &self.host, caller: &self.caller, now: Timestamp::now() }.ask(request)?;
        let start = Response::builder().status(reply.status);
        let response = reply.headers.into_iter().fold(start, |response, (name, value)| response.header(name, value));
        Ok(response.body(reply.body.into())?)
    }
}

async fn answer(
    State(server): State<Arc<Server>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> Response {
    if let Some(objection) = server.objection(&method, &uri, &headers) {
        return (StatusCode::FORBIDDEN, objection).into_response();
    }
    let answered = tokio::task::spawn_blocking(move || server.respond(&method, &uri, &body)).await;
    answered
        .unwrap_or_else(|panic| Err(panic.into()))
        .unwrap_or_else(|error| (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response())
}
