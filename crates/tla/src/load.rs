//! Finds and parses a module and all that it needs.
//!
//! TLC orders strings by when it first met their text: the `.cfg`'s values, then every identifier of every module as
//! it parses them, then the string literals, those of imported modules first. Loading interns them in that order.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use hashbrown::HashMap;
use throng_model::{Diagnostic, Model, Span, Symbols};

use crate::syntax::ast::{Ident, Module, Unit};
use crate::syntax::{Parsed, Parser, lexer};
use crate::{Files, Options, library, pluscal};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    User,
    Library,
    BuiltIn,
}

pub struct Loaded {
    pub module: Rc<Module>,
    pub origin: Origin,
    /// Whether it, or a module that it extends, declares a constant or variable.
    pub has_parameters: bool,
}

/// A text among the model's sources.
#[derive(Clone)]
pub struct Text {
    pub file: u32,
    pub content: Arc<str>,
}

pub struct Loader<'a> {
    pub files: &'a dyn Files,
    /// The specification's own folder, then the libraries.
    folders: Vec<PathBuf>,
    pub model: Model,
    pub diagnostics: Vec<Diagnostic>,
    /// Whether some names are missing because of an error.
    pub incomplete: bool,
    pub modules: HashMap<Rc<str>, Loaded>,
    /// The chain of imports that is being followed.
    open: Vec<Rc<str>>,
    strings: Vec<Rc<str>>,
}

impl<'a> Loader<'a> {
    pub fn new(files: &'a dyn Files, options: &Options, root: &Path) -> Loader<'a> {
        let own = root.parent().unwrap_or(Path::new("")).to_path_buf();
        Loader {
            files,
            folders: [own].into_iter().chain(options.libraries.iter().cloned()).collect(),
            model: Model { symbols: Symbols::with_typed_atoms(), ..Model::default() },
            diagnostics: Vec::new(),
            incomplete: false,
            modules: HashMap::new(),
            open: Vec::new(),
            strings: Vec::new(),
        }
    }

    pub fn fail(&mut self, diagnostic: Diagnostic) {
        self.incomplete = true;
        self.diagnostics.push(diagnostic);
    }

    pub fn add_text(&mut self, name: impl Into<String>, content: &str) -> Text {
        add_text(&mut self.model, name, content)
    }

    pub fn read(&mut self, path: &Path, code: &'static str, wanted_at: Span) -> Option<Text> {
        match self.files.read(path) {
            Ok(content) => return Some(self.add_text(path.display().to_string(), &content)),
            Err(error) => {
                let why = if error.kind() == ErrorKind::NotFound { "no such file".into() } else { error.to_string() };
                self.fail(Diagnostic::error(code, wanted_at, format!("cannot read `{}`: {why}", path.display())));
            }
        }
        None
    }

    pub fn root(&mut self, path: &Path) -> Option<Rc<str>> {
        let name = self.file(path, Origin::User, Span::NONE);
        self.intern_strings();
        name
    }

    pub fn intern_strings(&mut self) {
        for string in self.strings.drain(..) {
            self.model.symbols.intern(&string);
        }
    }

    fn file(&mut self, path: &Path, origin: Origin, wanted_at: Span) -> Option<Rc<str>> {
        let text = self.read(path, "unreadable", wanted_at)?;
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let Some((start, name)) = lexer::headers(&text.content, "MODULE").next() else {
            let error = Diagnostic::error("syntax", text.span(0, 0), "this file holds no module");
            self.fail(error.help(format!("a module starts with `---- MODULE {stem} ----` and ends with `====`")));
            return None;
        };
        if name != stem && !name.is_empty() {
            let at = name.as_ptr() as usize - text.content.as_ptr() as usize;
            let message = format!("the file `{}` holds a module named `{name}`", path.display());
            let error = Diagnostic::error("module-name", text.span(at, name.len()), message);
            self.fail(error.help(format!("rename the file to `{name}.tla`, or the module to `{stem}`")));
        }
        if origin == Origin::User {
            self.diagnostics.extend(pluscal::stale_translation(&text));
        }
        let java = ["class", "java"].map(|extension| path.with_extension(extension));
        let java = java.iter().find(|java| origin == Origin::User && self.files.exists(java));
        let module = self.module(&text, start, origin)?;
        self.diagnostics.extend(java.map(|java| {
            let message = format!("`{}` cannot be run, so this module's TLA+ definitions are used", java.display());
            Diagnostic::warning("java-override", module.name.span, message)
        }));
        Some(module.name.name.clone())
    }

    fn module(&mut self, text: &Text, start: usize, origin: Origin) -> Option<Rc<Module>> {
        let module = self.parse(text, start, origin, Parser::module)?;
        let extends_parameters = |name: &Ident| self.modules.get(&name.name).is_some_and(|other| other.has_parameters);
        let has_parameters = module.extends.iter().any(extends_parameters)
            || module.units.iter().any(|unit| matches!(unit, Unit::Constants(_) | Unit::Variables(_)));
        self.modules.insert(module.name.name.clone(), Loaded { module: module.clone(), origin, has_parameters });
        Some(module)
    }

    /// Parses a module by `rule`, and loads those that it imports.
    pub fn parse<'t>(
        &mut self,
        text: &'t Text,
        start: usize,
        origin: Origin,
        rule: impl FnOnce(&mut Parser<'t>) -> Parsed<Module>,
    ) -> Option<Rc<Module>> {
        let mut parser = Parser::new(text.file, &text.content, start);
        let module = rule(&mut parser);
        self.diagnostics.append(&mut parser.diagnostics);
        self.incomplete |= parser.lost_names;
        let module = module.map_err(|diagnostic| self.fail(*diagnostic)).ok()?;
        let intern = |name: &str| drop(self.model.symbols.intern(name));
        match origin {
            Origin::BuiltIn => library::tlc_identifiers(&module.name.name).for_each(intern),
            _ => parser.names().for_each(intern),
        }

        let (mut imports, mut inner) = (Vec::new(), Vec::new());
        extended(&module, &mut imports, &mut inner);
        self.open.push(module.name.name.clone());
        for name in imports.into_iter().chain(&parser.instances).filter(|name| !inner.contains(&&*name.name)) {
            crate::with_stack(|| self.import(name, text, origin));
        }
        self.open.pop();
        self.strings.append(&mut parser.strings);
        Some(Rc::new(module))
    }

    /// Loads a built-in module, if there is one of this name.
    pub fn built_in(&mut self, name: &str) -> Option<Rc<Module>> {
        let text = self.add_text(format!("{}/{name}.tla", throng_model::Source::BUILT_IN), library::text(name)?);
        self.module(&text, 0, Origin::BuiltIn)
    }

    /// Loads a module that the `.cfg` or the command line needs.
    pub fn require(&mut self, name: &str) {
        self.import(
            &Ident { name: name.into(), span: Span::NONE },
            &Text { file: 0, content: "".into() },
            Origin::User,
        );
        self.intern_strings();
    }

    /// Loads the modules that an expression names. Its errors are reported when it is read.
    pub fn require_instances_in(&mut self, expression: &str) {
        let mut parser = Parser::new(0, expression, 0);
        _ = parser.expression();
        parser.instances.iter().for_each(|module| self.require(&module.name));
    }

    fn import(&mut self, name: &Ident, importer: &Text, origin: Origin) {
        if let Some(first) = self.open.iter().position(|open| *open == name.name) {
            let cycle = self.open[first..].join(" → ");
            let message = format!("module `{0}` needs itself: {cycle} → {0}", name.name);
            return self.fail(Diagnostic::error("module-cycle", name.span, message));
        }
        if self.modules.contains_key(&name.name) {
            return;
        }
        let paths = self.folders.iter().map(|folder| folder.join(format!("{}.tla", name.name)));
        let on_disk = paths.enumerate().find(|(_, path)| self.files.exists(path));
        if let Some((0, path)) = &on_disk {
            self.file(path, Origin::User, name.span);
        } else if let Some(start) = lexer::further(&importer.content, "MODULE")
            .find_map(|(start, found)| (*found == *name.name).then_some(start))
        {
            self.module(importer, start, origin);
        } else if let Some((_, path)) = &on_disk {
            self.file(path, Origin::Library, name.span);
        } else if self.built_in(&name.name).is_none() {
            let error = Diagnostic::error("unknown-module", name.span, format!("cannot find module `{}`", name.name));
            let help = format!("put `{}.tla` beside the specification, or name its folder with --library", name.name);
            self.fail(error.help(help).suggest(&name.name, library::names()));
        }
    }
}

impl Text {
    pub fn span(&self, start: usize, length: usize) -> Span {
        Span { file: self.file, start: start as u32, end: (start + length) as u32 }
    }
}

pub fn add_text(model: &mut Model, name: impl Into<String>, content: &str) -> Text {
    let file = model.sources.add(name, content);
    let source = model.sources.get(Span { file, start: 0, end: 0 });
    Text { file, content: source.map_or_else(|| content.into(), |source| source.text.clone()) }
}

/// Collects what `module` and its inner modules extend, and the names of those inner modules.
fn extended<'m>(module: &'m Module, imports: &mut Vec<&'m Ident>, inner: &mut Vec<&'m str>) {
    imports.extend(&module.extends);
    for unit in &module.units {
        if let Unit::Module(module) = unit {
            inner.push(&module.name.name);
            crate::with_stack(|| extended(module, imports, inner));
        }
    }
}
