//! A small HTTP server on loopback, for the mocks.

use std::{sync::Arc, thread};

use serde_json::Value;
use tiny_http::{Header, Response};

pub struct Answer {
    pub status: u16,
    pub content_type: &'static str,
    pub body: Vec<u8>,
}

impl Answer {
    pub fn json(status: u16, body: &Value) -> Self {
        Self { status, content_type: "application/json", body: body.to_string().into() }
    }
}

pub struct Server(Arc<tiny_http::Server>);

impl Server {
    /// The handler gets each request's path and JSON body, on a thread of its own.
    pub fn start(handler: impl Fn(&str, Value) -> Answer + Send + Sync + 'static) -> Self {
        let (server, handler) = (Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap()), Arc::new(handler));
        let listener = server.clone();
        thread::spawn(move || {
            for mut request in listener.incoming_requests() {
                let handler = handler.clone();
                thread::spawn(move || {
                    let body = serde_json::from_reader(request.as_reader()).unwrap_or_default();
                    let Answer { status, content_type, body } = handler(request.url(), body);
                    let header = Header::from_bytes("content-type", content_type).unwrap();
                    // The client may have gone.
                    drop(request.respond(Response::from_data(body).with_status_code(status).with_header(header)));
                });
            }
        });
        Self(server)
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.0.server_addr())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.0.unblock();
    }
}
