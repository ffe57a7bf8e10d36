//! `diorama view`: serves a model's report to a browser, and makes it again on every save.

use std::io::Cursor;
use std::net::Ipv4Addr;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};
use std::{fs, thread};

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_compiler::Compiled;
use diorama_report::{diagnostics, html};
use diorama_study::{self as study, History, Monitor, Onlookers, Project};
use tiny_http::{Header, Method, Request, Response, Server};
use xxhash_rust::xxh3::xxh3_64;

use super::options::{ModelOptions, Threads};
use super::{Failure, Status, console, run};

/// How often the model's files are polled for changes.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    threads: Threads,
    /// Listen on this port of 127.0.0.1 [default: any that is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
}

/// The report that is being served.
#[derive(Clone, Default)]
struct Page {
    html: String,
    /// A hash of the report. The page polls it, and reloads when it changes.
    version: String,
}

pub fn execute(arguments: Arguments) -> Result<Status, Failure> {
    let project = arguments.model.clone().project();
    if !project.path.is_file() {
        console::print_diagnostics(&Default::default(), &project.compile().diagnostics);
        return Ok(Status::Mistake);
    }
    let server =
        Server::http((Ipv4Addr::LOCALHOST, arguments.port.unwrap_or(0))).map_err(|error| {
            Diagnostic::error(Code::Call, format!("cannot listen on that port: {error}"))
                .help("leave out `--port`")
        })?;
    console::print(&format!("http://{}/\n", server.server_addr()))?;
    console::print_to_stderr(
        "Open that in a browser. It reloads when you save the model; Ctrl-C ends it.\n",
    );

    let page = Mutex::new(Page::default());
    let shown = || page.lock().unwrap_or_else(PoisonError::into_inner);
    let show = |html: String| {
        let version = format!("{:016x}", xxh3_64(html.as_bytes()));
        *shown() = Page {
            html: html::with_reload_script(&html, &version),
            version,
        };
    };
    let serve = || {
        for request in server.incoming_requests() {
            let response = answer(&request, &shown());
            // A browser that has gone needs no answer.
            let _ = request.respond(response);
        }
    };
    thread::scope(|scope| {
        let mut is_serving = false;
        loop {
            let project = arguments.model.clone().project();
            show_until_saved(&project, arguments.threads.jobs, |html| {
                show(html);
                // Requests that come before the first page wait for it.
                if !is_serving {
                    is_serving = true;
                    scope.spawn(serve);
                }
            });
        }
    })
}

/// Runs the model and shows its page. Returns as soon as one of its files changes, even in the
/// middle of the run.
fn show_until_saved(project: &Project, jobs: Option<NonZeroUsize>, show: impl FnOnce(String)) {
    let compiled = project.compile();
    let inputs = project.inputs();
    let at_start = stamps(&inputs);
    let monitor = Monitor::default();
    if project.is_stale() {
        thread::sleep(POLL_INTERVAL);
        return;
    }
    thread::scope(|scope| {
        scope.spawn(|| {
            while stamps(&inputs) == at_start {
                thread::sleep(POLL_INTERVAL);
            }
            monitor.interrupt.store(true, Ordering::Relaxed);
        });
        let page = page(project, &compiled, jobs, &monitor);
        if !monitor.is_interrupted() {
            show(page);
        }
    });
}

/// The time of the last change and the size of each file, if it exists.
fn stamps(paths: &[PathBuf]) -> Vec<Option<(SystemTime, u64)>> {
    let stamp = |path| {
        fs::metadata(path)
            .and_then(|file| Ok((file.modified()?, file.len())))
            .ok()
    };
    paths.iter().map(stamp).collect()
}

/// The report of a model, or a page with its errors.
fn page(
    project: &Project,
    compiled: &Compiled,
    jobs: Option<NonZeroUsize>,
    monitor: &Monitor,
) -> String {
    let error_page = |all: &[Diagnostic]| {
        let drawn = diagnostics::render(&compiled.sources, all);
        html::error_page(&project.name(), &drawn)
    };
    let Some(model) = &compiled.model else {
        return error_page(&compiled.diagnostics);
    };
    let mut history = History::default();
    let onlookers = Onlookers {
        tracer: None,
        history: Some(&mut history),
    };
    study::run_observed(model, jobs, onlookers, monitor)
        .and_then(|study_result| {
            run::report(project, compiled, model, &study_result, &history, jobs)
        })
        .unwrap_or_else(|stop| error_page(&[stop]))
}

/// Answers a request. There are two things to ask for, and neither is a file.
fn answer(request: &Request, page: &Page) -> Response<Cursor<Vec<u8>>> {
    // A web site can point its own name at 127.0.0.1, and must not get to read the report that way.
    let host = request
        .headers()
        .iter()
        .find(|header| header.field.equiv("Host"));
    let name = host.and_then(|host| host.value.as_str().split(':').next());
    let is_local =
        name.is_some_and(|name| name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost"));
    let path = request.url().split('?').next();
    let (status, kind, text) = match (request.method(), path) {
        _ if !is_local => (403, "plain", "Ask for 127.0.0.1 or localhost."),
        (Method::Get | Method::Head, Some("/")) => (200, "html", page.html.as_str()),
        (Method::Get | Method::Head, Some("/version")) => (200, "plain", page.version.as_str()),
        _ => (404, "plain", "Only the report is here."),
    };
    let kind = format!("text/{kind}; charset=utf-8");
    let headers = [
        ("Content-Type", kind.as_str()),
        ("Cache-Control", "no-store"),
        ("X-Content-Type-Options", "nosniff"),
    ];
    let headers = headers
        .into_iter()
        .filter_map(|(name, value)| Header::from_bytes(name, value).ok());
    let response = Response::from_data(text)
        .with_status_code(status)
        .with_chunked_threshold(usize::MAX);
    headers.fold(response, Response::with_header)
}
