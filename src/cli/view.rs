//! `diorama view`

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
use diorama_study::{self as study, Monitor, Project};
use tiny_http::{Header, Method, Request, Response, Server};
use xxhash_rust::xxh3::xxh3_64;

use super::options::{ModelOptions, Threads};
use super::{Failure, Status, console, run};

/// How often the model's files are looked at.
const GLANCE: Duration = Duration::from_millis(100);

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

#[derive(Clone, Default)]
struct Page {
    html: String,
    version: String,
}

pub fn execute(arguments: Arguments) -> Result<Status, Failure> {
    let project = arguments.model.clone().project();
    if !project.path.is_file() {
        console::complain(&Default::default(), &project.compile().diagnostics);
        return Ok(Status::Mistake);
    }
    let server =
        Server::http((Ipv4Addr::LOCALHOST, arguments.port.unwrap_or(0))).map_err(|error| {
            Diagnostic::error(Code::Call, format!("cannot listen on that port: {error}"))
                .help("leave out `--port`")
        })?;
    console::print(&format!("http://{}/\n", server.server_addr()))?;
    console::remark(
        "Open that in a browser. It reloads when you save the model; Ctrl-C ends it.\n",
    );

    let page = Mutex::new(Page::default());
    let shown = || page.lock().unwrap_or_else(PoisonError::into_inner);
    let show = |html: String| {
        let version = format!("{:016x}", xxh3_64(html.as_bytes()));
        *shown() = Page {
            html: html::reloading(&html, &version),
            version,
        };
    };
    thread::scope(|scope| {
        let mut is_serving = false;
        loop {
            until_saved(
                &arguments.model.clone().project(),
                arguments.threads.jobs,
                |html| {
                    show(html);
                    // Requests that come before the first page wait for it.
                    if !std::mem::replace(&mut is_serving, true) {
                        scope.spawn(|| {
                            for request in server.incoming_requests() {
                                let response = answer(&request, &shown());
                                // A browser that has gone needs no answer.
                                let _ = request.respond(response);
                            }
                        });
                    }
                },
            );
        }
    })
}

/// Runs the model and shows its page. Returns as soon as one of its files changes, even in the middle of the run.
fn until_saved(project: &Project, jobs: Option<NonZeroUsize>, show: impl FnOnce(String)) {
    let compiled = project.compile();
    let inputs = project.inputs();
    let stamps = stamps(&inputs);
    let monitor = Monitor::default();
    if project.is_stale() {
        return thread::sleep(GLANCE);
    }
    thread::scope(|scope| {
        scope.spawn(|| {
            while self::stamps(&inputs) == stamps {
                thread::sleep(GLANCE);
            }
            monitor.interrupt.store(true, Ordering::Relaxed);
        });
        let page = page(project, &compiled, jobs, &monitor);
        if !monitor.is_interrupted() {
            show(page);
        }
    });
}

fn stamps(paths: &[PathBuf]) -> Vec<Option<(SystemTime, u64)>> {
    let stamp = |path| {
        fs::metadata(path)
            .and_then(|file| Ok((file.modified()?, file.len())))
            .ok()
    };
    paths.iter().map(stamp).collect()
}

fn page(
    project: &Project,
    compiled: &Compiled,
    jobs: Option<NonZeroUsize>,
    monitor: &Monitor,
) -> String {
    let mistakes = |all: &[Diagnostic]| {
        html::mistakes(
            &project.name(),
            &diagnostics::render(&compiled.sources, all),
        )
    };
    let Some(model) = &compiled.model else {
        return mistakes(&compiled.diagnostics);
    };
    study::run(model, jobs, None, monitor)
        .and_then(|findings| run::report(project, compiled, model, &findings, jobs, monitor))
        .unwrap_or_else(|stop| mistakes(&[stop]))
}

/// There are two things to ask for, and neither is a file.
fn answer(request: &Request, page: &Page) -> Response<Cursor<Vec<u8>>> {
    // A web site can point its own name at 127.0.0.1, and must not get to read the report that way.
    let host = request
        .headers()
        .iter()
        .find(|header| header.field.equiv("Host"));
    let name = host.and_then(|host| host.value.as_str().split(':').next());
    let (status, kind, text) = match (request.method(), request.url().split('?').next()) {
        _ if !name
            .is_some_and(|name| name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost")) =>
        {
            (403, "plain", "Ask for 127.0.0.1 or localhost.")
        }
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
