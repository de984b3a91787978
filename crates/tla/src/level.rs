//! Levels: whether an expression speaks of constants, one state, one step, or a whole behaviour.

use hashbrown::HashMap;
pub use throng_model::Level;
use throng_model::{Binder, Bound, DefinitionId, Diagnostic, Expr, Kind, LocalId, Model, Op, Temporal};

/// Computes levels, and notes each operand whose level is too high.
#[derive(Default)]
pub struct Levels {
    /// Each definition's level, for the levels of its arguments.
    calls: HashMap<(DefinitionId, Vec<Level>), Level>,
    locals: HashMap<LocalId, Local>,
    /// The outermost call that passes an argument which is not constant, while its body is being looked at.
    caller: Option<Expr>,
    pub errors: Vec<Diagnostic>,
}

#[derive(Default)]
struct Local {
    level: Level,
    /// For an operator of a `LET`: its `Lambda`, and its level for the levels of its arguments.
    operator: Option<(Expr, HashMap<Vec<Level>, Level>)>,
}

impl Levels {
    pub fn check(model: &Model, statements: &[Expr]) -> Vec<Diagnostic> {
        let mut levels = Levels::default();
        for index in 0..model.definitions.len() {
            levels.of_definition(model, DefinitionId(index as u32));
        }
        for statement in statements {
            levels.of(model, statement);
        }
        for assumption in &model.assumptions {
            levels.at_most(model, Level::Constant, &assumption.expr, "an assumption");
        }
        levels.errors
    }

    pub fn of(&mut self, model: &Model, expr: &Expr) -> Level {
        crate::with_stack(|| self.compute(model, expr))
    }

    /// The level of a call with constant arguments.
    pub fn of_definition(&mut self, model: &Model, id: DefinitionId) -> Level {
        self.definition(model, id, vec![Level::Constant; model[id].parameters.len()])
    }

    fn compute(&mut self, model: &Model, expr: &Expr) -> Level {
        let parts = match &expr.kind {
            Kind::Local(_, arguments) | Kind::Call(_, arguments) => self.application(model, expr, arguments),
            Kind::Let(values, body) => {
                self.enter_let(model, values);
                self.of(model, body)
            }
            Kind::Prime(operand) | Kind::Unchanged(operand) => {
                self.at_most(model, Level::State, operand, "what is primed or UNCHANGED")
            }
            Kind::Enabled(action) => self.at_most(model, Level::Action, action, "the operand of ENABLED"),
            Kind::StepOrStutter(action, subscript) | Kind::ChangingStep(action, subscript) => {
                self.subscripted(model, action, subscript)
            }
            Kind::Compose(first, second) => self.values(model, [first, second]),
            Kind::Temporal(Temporal::WeakFairness | Temporal::StrongFairness, operands) => {
                self.subscripted(model, &operands[0], &operands[1])
            }
            Kind::Temporal(temporal, operands) => self.temporal(model, *temporal, operands),
            Kind::And(operands) | Kind::Or(operands) | Kind::Op(Op::Not | Op::Equivalent, operands) => {
                self.connective(model, operands)
            }
            Kind::Implies(premise, conclusion) => self.connective(model, [premise, conclusion]),
            Kind::Bind(Binder::Forall | Binder::Exists, bounds, body) => self.quantifier(model, bounds, body),
            Kind::Op(op, operands) if *op != Op::Record => self.values(model, operands),
            _ => expr.children().into_iter().map(|child| self.of(model, child)).max().unwrap_or_default(),
        };
        expr.kind.level(parts)
    }

    pub fn enter_let(&mut self, model: &Model, values: &[(LocalId, Expr)]) {
        for (local, _) in values {
            self.locals.remove(local);
        }
        for (local, value) in values {
            let operator = matches!(value.kind, Kind::Lambda(..)).then(|| (value.clone(), HashMap::new()));
            let level = self.of(model, value);
            self.locals.insert(*local, Local { level, operator });
        }
    }

    fn application(&mut self, model: &Model, call: &Expr, arguments: &[Expr]) -> Level {
        let levels: Vec<_> = arguments.iter().map(|argument| self.of(model, argument)).collect();
        let highest = levels.iter().copied().max().unwrap_or_default();
        let is_outermost = self.caller.is_none() && highest > Level::Constant;
        if is_outermost {
            self.caller = Some(call.clone());
        }
        let level = match call.kind {
            Kind::Call(id, _) => self.definition(model, id, levels),
            Kind::Local(local, _) => self.local(model, local, levels, highest),
            _ => highest,
        };
        if is_outermost {
            self.caller = None;
        }
        level
    }

    fn definition(&mut self, model: &Model, id: DefinitionId, levels: Vec<Level>) -> Level {
        let key = (id, levels);
        if let Some(&level) = self.calls.get(&key) {
            return level;
        }
        // What a recursive call is taken to be.
        self.calls.insert(key.clone(), key.1.iter().copied().max().unwrap_or_default());
        let level = self.body(model, &model[id].parameters, &key.1, &model[id].body);
        self.calls.insert(key, level);
        level
    }

    fn local(&mut self, model: &Model, local: LocalId, levels: Vec<Level>, highest: Level) -> Level {
        let Some(known) = self.locals.get_mut(&local) else { return highest };
        let Some((operator, results)) = known.operator.as_mut().filter(|_| highest > Level::Constant) else {
            return known.level.max(highest);
        };
        if let Some(&level) = results.get(&levels) {
            return level;
        }
        results.insert(levels.clone(), highest);
        let operator = operator.clone();
        let Kind::Lambda(parameters, body) = &operator.kind else { return highest };
        let level = self.body(model, parameters, &levels, body);
        if let Some(Local { operator: Some((_, results)), .. }) = self.locals.get_mut(&local) {
            results.insert(levels, level);
        }
        level
    }

    fn body(&mut self, model: &Model, parameters: &[LocalId], levels: &[Level], body: &Expr) -> Level {
        let bind = |(&parameter, &level)| self.locals.insert(parameter, Local { level, operator: None });
        let hidden: Vec<_> = parameters.iter().zip(levels).map(bind).collect();
        let level = self.of(model, body);
        self.locals.extend(parameters.iter().zip(hidden).map(|(&parameter, old)| (parameter, old.unwrap_or_default())));
        level
    }

    fn report(&mut self, expr: &Expr, message: String, help: Option<&str>) {
        let mut error = Diagnostic { help: help.map(String::from), ..Diagnostic::error("level", expr.span, message) };
        error.notes.extend(self.caller.iter().map(|call| (call.span, "with the arguments of this call".to_string())));
        self.errors.push(error);
    }

    pub fn at_most(&mut self, model: &Model, limit: Level, expr: &Expr, role: &str) -> Level {
        let level = self.of(model, expr);
        if level > limit {
            self.report(expr, format!("{role} cannot be {}", level.describe()), None);
        }
        level.min(limit)
    }

    fn values<'a>(&mut self, model: &Model, operands: impl IntoIterator<Item = &'a Expr>) -> Level {
        let levels = operands.into_iter().map(|operand| self.at_most(model, Level::Action, operand, "this operand"));
        levels.max().unwrap_or_default()
    }

    fn subscripted(&mut self, model: &Model, action: &Expr, subscript: &Expr) -> Level {
        let action = self.at_most(model, Level::Action, action, "what has a subscript");
        action.max(self.at_most(model, Level::State, subscript, "a subscript"))
    }

    /// The rules that keep formulas blind to stuttering. TLA+ applies them to a definition as written, whatever its
    /// arguments turn out to be.
    fn refuse_bare_action(&mut self, action: &Expr) {
        if self.caller.is_none() {
            let help = "write `[][A]_vars` or `<><<A>>_vars`";
            self.report(action, "a temporal formula cannot contain this action as it is".into(), Some(help));
        }
    }

    fn temporal(&mut self, model: &Model, temporal: Temporal, operands: &[Expr]) -> Level {
        for operand in operands {
            let is_guarded = matches!(
                (temporal, &operand.kind),
                (Temporal::Always, Kind::StepOrStutter(..)) | (Temporal::Eventually, Kind::ChangingStep(..))
            );
            if self.of(model, operand) == Level::Action && !is_guarded {
                self.refuse_bare_action(operand);
            }
        }
        Level::Temporal
    }

    fn connective<'a>(&mut self, model: &Model, operands: impl IntoIterator<Item = &'a Expr>) -> Level {
        let (mut highest, mut action) = (Level::Constant, None);
        for operand in operands {
            let level = self.of(model, operand);
            highest = highest.max(level);
            action = action.or((level == Level::Action).then_some(operand));
        }
        if let (Level::Temporal, Some(action)) = (highest, action) {
            self.refuse_bare_action(action);
        }
        highest
    }

    fn quantifier(&mut self, model: &Model, bounds: &[Bound], body: &Expr) -> Level {
        let level = self.of(model, body);
        let limit = if level == Level::Temporal { Level::State } else { Level::Action };
        let domains = bounds.iter().flat_map(|bound| &bound.domain);
        domains.map(|domain| self.at_most(model, limit, domain, "this domain")).fold(level, Level::max)
    }
}
