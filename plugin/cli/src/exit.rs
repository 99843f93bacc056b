//! How a failure is told: one line, and an exit code that a script can act on.

use std::{
    io::{ErrorKind, Write},
    process::ExitCode,
};

use causeway::{Code, Fault};
use causeway_core::Error;

use crate::terminal;

/// The command has printed its findings, and they are bad.
#[derive(Debug)]
pub struct Reported;

impl std::fmt::Display for Reported {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("problems were found")
    }
}

impl std::error::Error for Reported {}

fn is_closed_pipe(error: &(dyn std::error::Error + 'static)) -> bool {
    let kind = match (error.downcast_ref::<std::io::Error>(), error.downcast_ref()) {
        (Some(cause), _) | (_, Some(Error::File { cause, .. })) => Some(cause.kind()),
        _ => error.downcast_ref().and_then(serde_json::Error::io_error_kind),
    };
    kind == Some(ErrorKind::BrokenPipe)
}

/// An error's code, with all its context as the message.
pub fn fault(error: anyhow::Error) -> Fault {
    let message = format!("{error:#}");
    let fault = error.downcast::<Fault>().or_else(|error| error.downcast::<Error>().map(Fault::from));
    let other = |error: anyhow::Error| if error.is::<std::io::Error>() { Code::Storage } else { Code::Internal };
    Fault::new(fault.map_or_else(other, |fault| fault.code), message)
}

pub fn report(error: anyhow::Error, json: bool) -> ExitCode {
    if error.chain().any(is_closed_pipe) {
        return ExitCode::SUCCESS;
    }
    if error.is::<Reported>() {
        return ExitCode::FAILURE;
    }
    let fault = fault(error);
    terminal::remark(&format!("error: {}", fault.message));
    if json {
        drop(writeln!(std::io::stdout(), "{}", terminal::inert(&fault.to_json().to_string())));
    }
    ExitCode::from(match fault.code {
        Code::Invalid | Code::TooLarge => 2,
        Code::NotFound => 3,
        Code::Config | Code::Denied => 4,
        Code::Storage | Code::NewerFormat => 5,
        Code::Model => 6,
        Code::Internal | Code::NullArgument | Code::UnknownMethod => 1,
    })
}
