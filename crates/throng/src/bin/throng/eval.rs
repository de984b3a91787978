//! `throng eval`: the value of one TLA+ expression, or a prompt that takes many.

use std::hash::{BuildHasher, RandomState};
use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::Arc;

use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;
use throng::{Disk, Outcome, Report, SystemHost, Verdict};
use throng_eval::{At, Instance, Settings, settle};
use throng_model::{Diagnostic, Expr, Model, Span, Unfinished, Value};
use throng_report::{json_text, printable};

use crate::options::{Eval, libraries};
use crate::verify::{FAILURE, printer, status};
use crate::{supervisor, terminal};

const GREETING: &str = "Enter a TLA+ expression, a definition or EXTENDS. Ctrl-D leaves.\n";

pub fn run(options: &Eval) -> u8 {
    let Some(text) = &options.expression else {
        return prompt(options).unwrap_or_else(|error| {
            terminal::err(&format!("error: cannot read the input: {error}\n"));
            FAILURE
        });
    };
    let mut entry = Entry::read(text, options);
    if entry.is_definitions() {
        entry.diagnostics.push(Diagnostic::error("usage", Span::NONE, "there is no expression to evaluate"));
    }
    entry.answer(options)
}

/// From a pipe or a file, the status is that of the last entry that failed.
fn prompt(options: &Eval) -> rustyline::Result<u8> {
    let module = Entry::read("", options);
    if !module.is_definitions() {
        return Ok(module.answer(options));
    }
    let (mut editor, is_interactive) = (DefaultEditor::new()?, std::io::stdin().is_terminal());
    let history = history_file().filter(|_| is_interactive);
    if is_interactive {
        terminal::err(GREETING);
    }
    // The prompt works without a history, so a file that cannot be read or written is passed over.
    history.iter().for_each(|file| drop(editor.load_history(file)));
    let (mut definitions, mut pending, mut status) = (String::new(), String::new(), 0);
    loop {
        let line = match editor.readline(if pending.is_empty() { "tla> " } else { "...> " }) {
            Ok(line) => line,
            Err(ReadlineError::Interrupted) => {
                pending.clear();
                continue;
            }
            Err(ReadlineError::Eof) if pending.is_empty() => return Ok(if is_interactive { 0 } else { status }),
            Err(ReadlineError::Eof) => String::new(),
            Err(error) => return Err(error),
        };
        pending = format!("{pending}{line}\n");
        let text = format!("{definitions}{pending}");
        let entry = Entry::read(&text, options);
        if !line.trim().is_empty() && (entry.is_cut_short() || awaits_definition(&pending)) {
            continue;
        }
        editor.add_history_entry(std::mem::take(&mut pending).trim_end())?;
        history.iter().for_each(|file| drop(editor.append_history(file)));
        if entry.is_definitions() {
            // The rule keeps the next entry from being read as more of this one.
            definitions = text + "----\n";
        } else {
            status = Some(entry.answer(options)).filter(|&latest| latest != 0).unwrap_or(status);
        }
    }
}

fn awaits_definition(text: &str) -> bool {
    text.trim_start().starts_with("RECURSIVE") && !text.contains("==") && !text.contains('≜')
}

fn history_file() -> Option<PathBuf> {
    let given = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let folder = given.or_else(|| Some(std::env::home_dir()?.join(".local/state")))?.join("throng");
    std::fs::create_dir_all(&folder).ok().map(|()| folder.join("history"))
}

/// Definitions, and perhaps an expression.
struct Entry {
    model: Model,
    expression: Option<Expr>,
    diagnostics: Vec<Diagnostic>,
}

impl Entry {
    fn read(text: &str, options: &Eval) -> Entry {
        let (config, set) = (options.config.clone(), options.set.clone());
        let reading = throng_tla::Options { config, set, libraries: libraries(&options.library), ..Default::default() };
        let module = options.module.clone();
        let module = module.map(|path| if path.extension().is_none() { path.with_extension("tla") } else { path });
        let (model, expression, diagnostics) = throng_tla::read_expression(text, module.as_deref(), &Disk, &reading);
        Entry { model, expression, diagnostics }
    }

    fn is_definitions(&self) -> bool {
        self.expression.is_none() && !self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// Whether an error lies at the very end, where a further line may cure it.
    fn is_cut_short(&self) -> bool {
        self.diagnostics.iter().any(|error| {
            self.model
                .sources
                .get(error.span)
                .is_some_and(|source| error.span.start as usize >= source.text.trim_end().len())
        })
    }

    /// Prints the value or the errors, and gives the exit status.
    fn answer(mut self, options: &Eval) -> u8 {
        let expression = self.expression.take().filter(|_| !self.diagnostics.iter().any(Diagnostic::is_error));
        let host = Arc::new(SystemHost::new(options.allow_io, Some(printer(options.json))));
        let seed = options.seed.unwrap_or_else(|| RandomState::new().hash_one(()));
        let result = match expression {
            Some(expression) => {
                evaluate(self.model.clone(), expression, Settings { seed, host: host.clone() }, options)
            }
            None => Err(Outcome::error(Vec::new()).into()),
        };
        let (value, mut outcome) = match result {
            Ok(value) => (Some(value.to_string()), Outcome { verdict: Verdict::Holds, ..Outcome::default() }),
            Err(outcome) => (None, *outcome),
        };
        outcome.diagnostics = [self.diagnostics, outcome.diagnostics, host.warnings()].concat();
        let status = status(outcome.verdict);
        if options.json {
            let mut json = Report { model: self.model, notation: Arc::new(throng_tla::Tla), outcome }.json();
            json.as_object_mut()
                .into_iter()
                .for_each(|fields| fields.retain(|key, _| key != "summary" && key != "properties"));
            json["value"] = value.into();
            terminal::out(&json_text(&json));
        } else {
            terminal::err(&throng_report::diagnostics(
                &self.model.sources,
                &outcome.diagnostics,
                terminal::err_palette(),
            ));
            outcome.unfinished.iter().for_each(|reason| terminal::err(unfinished(reason)));
            value.iter().for_each(|value| terminal::out(&(printable(value) + "\n")));
        }
        status
    }
}

fn evaluate(model: Model, expression: Expr, settings: Settings, options: &Eval) -> Result<Value, Box<Outcome>> {
    let instance = Arc::new(Instance::new(model, settings).map_err(Outcome::error)?);
    let shared = Arc::clone(&instance);
    let result = supervisor::supervise(
        &options.limits,
        |_, _| (),
        move |_| settle(shared.value(&expression, At::default())?).map_err(|fault| fault.at(expression.span)),
    );
    // After Ctrl-C the prompt goes on, and the evaluation must not.
    instance.cancel();
    result?.map_err(|error| Outcome::error(vec![error.into()]).into())
}

fn unfinished(reason: &Unfinished) -> &'static str {
    match reason {
        Unfinished::OutOfTime => "out of time\n",
        Unfinished::OutOfMemory => "out of memory\n",
        Unfinished::Interrupted | Unfinished::OutOfMethod(_) => "interrupted\n",
    }
}
