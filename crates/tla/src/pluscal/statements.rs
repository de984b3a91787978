//! Statements in the translator's tree. It sums the tree after translating it, which has sorted multiple assignments
//! and has rewritten each jump that lies inside an `if`, `either` or `with`.

use super::algorithm::{AfterCall, Kind, Routine, Statement, labels};
use super::names::Sort;
use super::text::{field, nest, relation, spelled};
use super::tokens;
use super::tree::Printer;

/// A variable, and the text of its subscripts and of its new value.
type Assignment<'a> = (&'a str, String, String);

/// An assignment that the translator wrote.
fn set<'a>(variable: &'a str, value: &str) -> Assignment<'a> {
    (variable, spelled(&[]), spelled(&tokens::scan(value)))
}

/// The statements that start without a label, and the rest.
fn split<'a>(block: &'a [Statement<'a>]) -> (&'a [Statement<'a>], &'a [Statement<'a>]) {
    block.split_at(block.iter().take_while(|statement| statement.label.is_none()).count())
}

impl<'a> Printer<'a> {
    fn counted(&mut self, text: String) -> Option<String> {
        self.budget.spend(text.len() / 8).map(|()| text)
    }

    /// The labelled parts of `block`, after which control goes to `end`.
    pub fn steps(&mut self, mut block: &'a [Statement], end: &'a str) -> Option<Vec<String>> {
        let mut steps = Vec::new();
        while let Some(label) = self.first_label(self.routine, block) {
            let step;
            (step, block) = block.split_at(1 + split(&block[1..]).0.len());
            let (statements, _) = self.statements(step, self.first_label(self.routine, block).unwrap_or(end), false)?;
            steps.push(format!(r#"[label |-> "{label}",¶{}]"#, field(" stmts |-> ", &statements)));
        }
        Some(steps)
    }

    /// The statements of a step, and whether control runs off their end without a jump to `next`.
    fn statements(&mut self, block: &'a [Statement], next: &'a str, is_nested: bool) -> Option<(Vec<String>, bool)> {
        let (mut printed, mut runs_off, was_reachable) = (Vec::new(), true, self.is_reachable);
        for statement in block {
            let texts;
            (texts, runs_off) = match statement.kind {
                Kind::Goto(_) | Kind::Return | Kind::Call(..) if is_nested => (self.jump(statement, next)?, false),
                Kind::If | Kind::Either => {
                    self.choice(statement, next, is_nested).map(|(text, on)| (vec![text], on))?
                }
                _ => self.statement(statement, next).map(|(text, on)| (vec![text], on))?,
            };
            printed.extend(texts);
        }
        self.is_reachable = was_reachable;
        Some((printed, runs_off))
    }

    fn operands(&mut self, statement: &'a Statement) -> Option<Vec<String>> {
        statement.operands.iter().map(|operand| self.expression(self.routine, operand)).collect()
    }

    fn statement(&mut self, statement: &'a Statement, next: &'a str) -> Option<(String, bool)> {
        let (operands, routine, mut runs_off) = (self.operands(statement)?, self.routine, true);
        let text = match statement.kind {
            Kind::Assign => {
                let assignments = statement.operands.chunks(3).zip(operands.chunks(3)).map(|(parts, texts)| {
                    (self.variable(routine, parts[0][0].text), texts[1].clone(), texts[2].clone())
                });
                self.assign(assignments.collect())?
            }
            Kind::While => {
                let (head, tail) = split(&statement.blocks[0]);
                let again = self.name(Sort::Label, routine, statement.label.as_ref()?);
                let (head, _) = self.statements(head, self.first_label(routine, tail).unwrap_or(again), false)?;
                let (head, tail) = (field(" unlabDo |-> ", &head), field(" labDo   |-> ", &self.steps(tail, again)?));
                self.is_reachable &= !matches!(&*operands[0], r#"<< "TRUE" >>"# | r#"<< "(", "TRUE", ")" >>"#);
                format!(r#"[type    |-> "while", ¶ test    |-> {},¶{tail},¶{head}]"#, operands[0])
            }
            Kind::With { name, is_member } => {
                let body;
                (body, runs_off) = self.statements(&statement.blocks[0], next, true)?;
                let (relation, value, body) = (relation(is_member), &operands[0], field(" do     |-> ", &body));
                format!(
                    r#"[type   |-> "with", ¶ var    |-> "{name}",¶ eqOrIn |-> {relation},¶ exp    |-> {value},¶{body}]"#
                )
            }
            Kind::Simple(word) => format!(r#"[type |-> "{word}", ¶ exp |-> {}]"#, operands[0]),
            Kind::Goto(label) => format!(r#"[type |-> "goto",  to |-> "{}"]"#, self.name(Sort::Label, routine, label)),
            Kind::Return => format!(r#"[type |-> "return", from |-> "{routine}"]"#),
            Kind::Call(procedure, after) => {
                let (kind, link) = match after {
                    AfterCall::Continue => ("call", r#"returnTo |-> """#.into()),
                    AfterCall::Return => ("callReturn", format!(r#"from     |-> "{routine}""#)),
                    AfterCall::Goto(label) => ("callGoto", format!(r#"after    |-> "{label}""#)),
                };
                let arguments = match after {
                    AfterCall::Continue => field(" args     |-> ", &operands) + "]",
                    _ => nest("args     |-> ", &(field("", &operands) + "]¶")),
                };
                format!(r#"[type     |-> "{kind}",¶ {link},¶ to       |-> "{procedure}",¶{arguments}"#)
            }
            _ => r#"[type |-> "skip"]"#.into(),
        };
        Some((self.counted(text)?, runs_off))
    }

    fn choice(&mut self, statement: &'a Statement, next: &'a str, is_nested: bool) -> Option<(String, bool)> {
        let has_labels = statement.blocks.iter().any(|block| !labels(block).is_empty());
        let (mut runs_off, mut branches) = (!has_labels, Vec::new());
        for block in &statement.blocks {
            let (head, tail) = split(block);
            let target = self.first_label(self.routine, tail).unwrap_or(next);
            let (head, is_open) = self.statements(head, target, true)?;
            runs_off &= is_open;
            branches.push((head, is_open.then_some(target), self.steps(tail, next)?));
        }
        // A choice that keeps its labelled parts also keeps its empty unlabelled ones.
        let keeps_labels = has_labels && !is_nested;
        for (head, target, _) in &mut branches {
            if let Some(target) = target.filter(|_| !(runs_off || keeps_labels && head.is_empty())) {
                head.push(self.go_to(target)?);
            }
        }
        let text = match (&self.operands(statement)?[..], &branches[..], keeps_labels) {
            ([test], [then, otherwise], false) => {
                let (then, otherwise) = (field(" then |-> ", &then.0), field(" else |-> ", &otherwise.0));
                format!(r#"[type    |-> "if", ¶ test    |-> {test},¶{then},¶{otherwise}]"#)
            }
            ([test], [then, otherwise], true) => format!(
                r#"[type      |-> "labelIf",¶ test      |-> {test},¶{},¶{},¶{},¶{}]¶"#,
                field(" unlabThen |-> ", &then.0),
                field(" labThen   |-> ", &then.2),
                field(" unlabElse |-> ", &otherwise.0),
                field(" labElse   |-> ", &otherwise.2),
            ),
            (.., false) => {
                let branches = Vec::from_iter(branches.iter().map(|(head, ..)| field("", head))).join(", ¶");
                format!(r#"[type |-> "either", ¶{} >>]"#, nest(" ors  |-> << ", &branches))
            }
            (.., true) => {
                let clauses = Vec::from_iter(branches.iter().map(|(head, _, tail)| {
                    format!("{},¶{}]¶", field("[unlabOr |-> ", head), field(" labOr   |-> ", tail))
                }));
                format!(r#"[type    |-> "labelEither",¶{}]¶"#, field(" clauses |-> ", &clauses))
            }
        };
        Some((self.counted(text)?, runs_off))
    }

    fn assign(&mut self, mut assignments: Vec<Assignment>) -> Option<String> {
        if self.is_reachable {
            assignments.sort_by_key(|&(variable, ..)| variable);
        }
        let print = |(variable, subscripts, value): Assignment| {
            self.counted(format!(r#"[lhs |-> [var |-> "{variable}", sub |-> {subscripts}],¶ rhs |-> {value}]"#))
        };
        let assignments = assignments.into_iter().map(print).collect::<Option<Vec<_>>>()?;
        Some(format!(r#"[type |-> "assignment",¶{}]"#, field(" ass  |-> ", &assignments)))
    }

    fn go_to(&mut self, label: &str) -> Option<String> {
        self.assign(vec![set("pc", &format!("\"{label}\""))])
    }

    /// The variables and then the parameters of a procedure.
    fn frame(&mut self, name: &'a str) -> Option<(&'a Routine<'a>, Vec<&'a str>)> {
        let &(_, procedure) = self.procedures.get(name)?;
        let bindings = procedure.variables.iter().chain(&procedure.parameters);
        let frame = Vec::from_iter(bindings.map(|binding| self.variable(name, binding.name)));
        self.budget.spend(frame.iter().map(|name| name.len() + 16).sum()).map(|()| (procedure, frame))
    }

    /// The assignments that a `goto`, `return` or `call` stands for.
    fn jump(&mut self, statement: &'a Statement, next: &'a str) -> Option<Vec<String>> {
        let restore = |variable: &&'a str| set(variable, &format!("Head(stack).{variable}"));
        let (name, after) = match statement.kind {
            Kind::Call(name, after) => (name, after),
            Kind::Goto(label) => return Some(vec![self.go_to(self.name(Sort::Label, self.routine, label))?]),
            _ => {
                let (_, frame) = self.frame(self.routine)?;
                let assignments = ["pc"].iter().chain(&frame).map(restore).chain([set("stack", "Tail(stack)")]);
                return assignments.map(|assignment| self.assign(vec![assignment])).collect();
            }
        };
        let (procedure, frame) = self.frame(name)?;
        let (variables, parameters) = frame.split_at(procedure.variables.len());
        let push = |back: &str, rest: &str| {
            let saved = String::from_iter(frame.iter().map(|variable| format!(",\n{variable} |-> {variable}")));
            set("stack", &format!("<<[procedure |-> \"{name}\",\npc |-> {back}{saved}]>>\n\\o {rest}"))
        };
        let mut entry = match after {
            AfterCall::Continue => vec![push(&format!("\"{next}\""), "stack")],
            AfterCall::Goto(label) => vec![push(&format!("\"{label}\""), "stack")],
            AfterCall::Return if name == self.routine => vec![],
            AfterCall::Return => {
                let (caller, frame) = self.frame(self.routine)?;
                frame[..caller.variables.len()]
                    .iter()
                    .map(restore)
                    .chain([push("Head(stack).pc", "Tail(stack)")])
                    .collect()
            }
        };
        entry
            .extend(parameters.iter().zip(self.operands(statement)?).map(|(name, value)| (*name, spelled(&[]), value)));
        let mut texts = vec![self.assign(entry)?];
        for (variable, binding) in variables.iter().zip(&procedure.variables) {
            let value = self.expression(name, &binding.value)?;
            texts.push(self.assign(vec![(variable, spelled(&[]), value)])?);
        }
        texts.push(self.go_to(self.first_label(name, &procedure.body)?)?);
        Some(texts)
    }
}
