//! One expression, in the scope of a module or of the standard modules alone.

use std::path::Path;

use throng_model::{Diagnostic, Expr, Model, Span};

use crate::config::Config;
use crate::level::Levels;
use crate::load::{Loader, Origin};
use crate::resolve::Resolver;
use crate::syntax::ast::{self, Ident, Module};
use crate::syntax::lexer::Kind;
use crate::syntax::{Parsed, Parser};
use crate::{Files, Options, configure};

/// What can be used without `EXTENDS`, where the module has no names of its own.
const AT_HAND: [&str; 8] = ["Reals", "Sequences", "FiniteSets", "Bags", "TLC", "TLCExt", "Randomization", "Json"];

/// Reads `text`: any number of definitions, and then an expression if there is one. A later definition hides an
/// earlier one. A constant of `module` that has no value is an error only when it is evaluated.
///
/// ```
/// let (_, expr, diagnostics) = throng_tla::read_expression("Two == 2  Two + 1", None, &[], &Default::default());
/// assert!(expr.is_some() && diagnostics.is_empty());
/// ```
pub fn read_expression(
    text: &str,
    module: Option<&Path>,
    files: &dyn Files,
    options: &Options,
) -> (Model, Option<Expr>, Vec<Diagnostic>) {
    let mut loader = Loader::new(files, options, module.unwrap_or(Path::new("")));
    let config = Config::read(&mut loader, module, options);
    let root = module.and_then(|path| loader.root(path));
    let (text, mut written) = (loader.add_text("<expression>", text), None);
    let input = loader.parse(&text, 0, Origin::User, |parser| parser.whole(|parser| input(parser, &mut written)));
    loader.intern_strings();
    let Some(input) = input.filter(|_| !loader.incomplete) else {
        let (model, diagnostics) = crate::finish(loader.model, loader.diagnostics);
        return (model, None, diagnostics);
    };

    let mut resolver = Resolver::new(loader, &config);
    if let Some(root) = root {
        resolver.root(&root);
    }
    resolver.may_shadow = true;
    resolver.contents(&input);
    let expr = written.map(|written| resolver.expression(&written));
    resolver.diagnostics.extend(Levels::check(&resolver.model, expr.as_slice()));
    configure::assign(&mut resolver, &config, options);
    let Model { parameters, symbols, .. } = &mut resolver.model;
    for constant in parameters.iter_mut().filter(|constant| constant.value.is_none()) {
        let message = format!("the constant `{0}` has no value; give it one with `--set {0}=VALUE`", constant.name);
        constant.value = Some(Expr::fail(symbols, &message, [], constant.span));
    }
    let (model, diagnostics) = crate::finish(resolver.model, resolver.diagnostics);
    (model, expr, diagnostics)
}

fn input(parser: &mut Parser, expression: &mut Option<ast::Expr>) -> Parsed<Module> {
    let named = |name: &str| Ident { name: name.into(), span: Span::NONE };
    let (mut extends, mut units) = (Vec::new(), Vec::new());
    loop {
        if parser.eat("EXTENDS") {
            extends.extend(parser.list(Parser::name)?);
        } else if parser.starts_unit() {
            units.extend(parser.unit()?);
        } else {
            break;
        }
    }
    if parser.peek() != Kind::End {
        *expression = Some(parser.expression()?);
    }
    extends.extend(AT_HAND.map(named));
    Ok(Module { name: named("<expression>"), extends, units })
}
