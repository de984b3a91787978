//! Splits a specification into its initial predicate, next-state action and fairness, as TLC does.

use throng_model::{Behaviour, DefinitionId, Diagnostic, Expr, Kind, LocalId, Model, Op, Temporal};

use crate::level::{Level, Levels};

struct Splitter<'a> {
    model: &'a Model,
    levels: Levels,
    diagnostics: &'a mut Vec<Diagnostic>,
    /// The `LET`s and arguments around the current conjunct, outermost first.
    bindings: Vec<Vec<(LocalId, Expr)>>,
    entered: Vec<DefinitionId>,
    init: Vec<Expr>,
    next: Option<Expr>,
    fairness: Vec<Expr>,
}

pub fn split(model: &Model, specification: &Expr, diagnostics: &mut Vec<Diagnostic>) -> Option<Behaviour> {
    let mut splitter = Splitter {
        model,
        levels: Levels::default(),
        diagnostics,
        bindings: Vec::new(),
        entered: Vec::new(),
        init: Vec::new(),
        next: None,
        fairness: Vec::new(),
    };
    splitter.conjunct(specification);
    let Splitter { mut init, next, fairness, .. } = splitter;
    if init.is_empty() && model.variables.is_empty() && model.properties.is_empty() {
        return None;
    }
    let Some(next) = next.filter(|_| !init.is_empty()) else {
        let missing = if init.is_empty() { "initial predicate" } else { "conjunct `[][Next]_vars`" };
        diagnostics.push(refusal(specification, format!("this specification has no {missing}")));
        return None;
    };
    let init = if init.len() == 1 { init.remove(0) } else { Expr::new(Kind::And(init), specification.span) };
    Some(Behaviour { init, next, fairness })
}

fn refusal(expr: &Expr, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("config-specification", expr.span, message)
        .help("a specification has the form `Init /\\ [][Next]_vars /\\ Fairness`")
}

impl Splitter<'_> {
    fn closed(&self, expr: &Expr) -> Expr {
        let wrap = |body: Expr, values: &Vec<(LocalId, Expr)>| Expr::new(Kind::Let(values.clone(), body), expr.span);
        self.bindings.iter().rev().filter(|values| !values.is_empty()).fold(expr.clone(), wrap)
    }

    fn bound(&self, local: LocalId) -> Option<Expr> {
        self.bindings.iter().flatten().find(|(bound, _)| *bound == local).map(|(_, value)| value.clone())
    }

    fn conjunct(&mut self, expr: &Expr) {
        match self.levels.of(self.model, expr) {
            Level::Constant | Level::State => self.init.push(self.closed(expr)),
            Level::Action => self.diagnostics.push(refusal(expr, "an action cannot be a conjunct of a specification")),
            Level::Temporal => crate::with_stack(|| self.temporal(expr)),
        }
    }

    fn temporal(&mut self, expr: &Expr) {
        match &expr.kind {
            Kind::And(conjuncts) => conjuncts.iter().for_each(|conjunct| self.conjunct(conjunct)),
            Kind::Let(values, body) => self.within(expr, values.clone(), body),
            Kind::Call(id, arguments) if !self.entered.contains(id) => {
                let definition = &self.model[*id];
                self.entered.push(*id);
                self.within(
                    expr,
                    definition.parameters.iter().copied().zip(arguments.clone()).collect(),
                    &definition.body,
                );
                self.entered.pop();
            }
            Kind::Local(local, arguments) if self.bindings.len() < 100 => match self.bound(*local) {
                Some(value) => match &value.kind {
                    Kind::Lambda(parameters, body) => {
                        self.within(expr, parameters.iter().copied().zip(arguments.clone()).collect(), body);
                    }
                    _ => self.within(expr, Vec::new(), &value),
                },
                None => self.fairness.push(self.closed(expr)),
            },
            Kind::Temporal(Temporal::Always, operands) => self.always(expr, &operands[0]),
            Kind::Temporal(Temporal::Unsupported(what), _) => {
                self.diagnostics.push(refusal(expr, format!("a specification with `{what}` cannot be checked")));
            }
            _ => self.fairness.push(self.closed(expr)),
        }
    }

    /// Splits `body`, which is what `whole` means under `values`. If all of it is fairness, `whole` stays in one piece.
    fn within(&mut self, whole: &Expr, values: Vec<(LocalId, Expr)>, body: &Expr) {
        let (safety, fairness) = ((self.init.len(), self.next.is_some()), self.fairness.len());
        let has_values = !values.is_empty();
        self.levels.enter_let(self.model, &values);
        self.bindings.push(values);
        self.conjunct(body);
        self.bindings.pop();
        if has_values && safety == (self.init.len(), self.next.is_some()) {
            self.fairness.truncate(fairness);
            self.fairness.push(self.closed(whole));
        }
    }

    fn always(&mut self, whole: &Expr, operand: &Expr) {
        match &operand.kind {
            Kind::StepOrStutter(..) if self.next.is_some() => {
                self.diagnostics.push(refusal(whole, "a specification can have only one conjunct `[][Next]_vars`"));
            }
            Kind::StepOrStutter(action, subscript) => {
                self.next = Some(self.closed(action));
                self.check_subscript(subscript);
            }
            _ if self.levels.of(self.model, operand) < Level::Temporal => {
                let error = refusal(whole, "`[]P` cannot be a conjunct of a specification");
                self.diagnostics.push(error.help("conjoin `P` to the initial predicate, and `P'` to the action"));
            }
            _ => self.fairness.push(self.closed(whole)),
        }
    }

    /// `[Next]_v` lets the variables outside `v` change at will. Like TLC, the search takes only `Next` steps.
    fn check_subscript(&mut self, subscript: &Expr) {
        let mut covered = vec![false; self.model.variables.len()];
        let (mut pending, mut seen) = (vec![subscript.clone()], hashbrown::HashSet::new());
        while let Some(expr) = pending.pop() {
            match &expr.kind {
                _ if !seen.insert(expr.address()) => {}
                Kind::Variable(variable) => covered[variable.index()] = true,
                Kind::Call(id, arguments) => pending.extend(arguments.iter().chain([&self.model[*id].body]).cloned()),
                Kind::Local(local, _) => pending.extend(self.bound(*local)),
                Kind::Op(Op::Tuple | Op::Record, _) | Kind::Let(..) => {
                    pending.extend(expr.children().into_iter().cloned())
                }
                _ => {}
            }
        }
        let missing = self.model.variables.iter().zip(covered).filter(|(_, covered)| !covered);
        let missing: Vec<_> = missing.map(|(variable, _)| format!("`{}`", variable.name)).collect();
        if !missing.is_empty() {
            let message =
                format!("this subscript leaves out {}; only the action's own steps are taken", missing.join(", "));
            let warning = Diagnostic::warning("partial-subscript", subscript.span, message);
            self.diagnostics.push(warning.help("list every variable in the subscript"));
        }
    }
}
