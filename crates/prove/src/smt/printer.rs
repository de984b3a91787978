//! Terms as SMT-LIB text, with each declaration before its first use.

use hashbrown::{HashMap, HashSet};

use crate::logic::{Logic, Node, Sort, SortId, Symbol, Term, Var};

/// A shared subterm with more nodes than this gets a definition.
const INLINE_NODES: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Item {
    Sort(SortId),
    Order(SortId),
    Symbol(Symbol),
    Var(Var),
    Term(Term),
    Literal(Term),
}

/// Writes one script, or one dialogue with a solver.
///
/// ```
/// use throng_prove::{logic::{Logic, Sort}, smt::Printer};
/// let mut logic = Logic::default();
/// let flag = logic.rigid_symbol("a|b", &[], Sort::Bool);
/// let flag = logic.apply(flag, &[]);
/// let mut printer = Printer::default();
/// printer.assert(&logic, flag);
/// assert_eq!(printer.text, "(declare-fun a_b.0 () Bool)\n(assert a_b.0)\n");
/// ```
#[derive(Default)]
pub struct Printer {
    /// The commands so far. Callers may add their own.
    pub text: String,
    ground: bool,
    sizes: HashMap<SortId, u32>,
    declared: HashSet<Item>,
    trail: Vec<Item>,
    scopes: Vec<usize>,
}

/// A name from a model as part of an identifier. A suffix with a dot keeps it apart from SMT-LIB's own words.
pub fn identifier(name: &str) -> String {
    let lead = if name.starts_with(|first: char| first.is_ascii_alphabetic()) { "" } else { "x" };
    lead.chars().chain(name.chars().take(60).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })).collect()
}

/// One comment line, whatever the text holds.
pub fn comment(text: &str) -> String {
    format!("; {}\n", text.replace(|c: char| !c.is_ascii_graphic(), " "))
}

impl Printer {
    /// A printer for quantifier-free reasoning: each quantified formula is an opaque proposition, and the free sorts
    /// are the reals. `unsat` carries over to the real meaning; so does `sat` if there was no quantifier.
    pub fn ground() -> Printer {
        Printer { ground: true, ..Printer::default() }
    }

    /// Makes a free sort consist of its elements `0..size`, in that order. Call it before the sort is used.
    pub fn fix_size(&mut self, sort: SortId, size: u32) {
        assert!(size > 0 && !self.declared.contains(&Item::Sort(sort)));
        self.sizes.insert(sort, size);
    }

    pub fn assert(&mut self, logic: &Logic, formula: Term) {
        let formula = self.term(logic, formula);
        self.text += &format!("(assert {formula})\n");
    }

    pub fn size(&self, sort: SortId) -> Option<u32> {
        self.sizes.get(&sort).copied()
    }

    /// The name of a proposition that implies `formula`, for use as an assumption.
    pub fn literal(&mut self, logic: &Logic, formula: Term) -> String {
        let name = format!("a.t{}", formula.index());
        if self.is_new(Item::Literal(formula)) {
            let formula = self.term(logic, formula);
            self.text += &format!("(declare-const {name} Bool)\n(assert (=> {name} {formula}))\n");
        }
        name
    }

    pub fn push(&mut self) {
        self.scopes.push(self.trail.len());
        self.text += "(push 1)\n";
    }

    pub fn pop(&mut self) {
        for item in self.trail.drain(self.scopes.pop().expect("a push comes first")..) {
            self.declared.remove(&item);
        }
        self.text += "(pop 1)\n";
    }

    /// The text of a term. What it needs is declared in `text`, its unbound variables as constants.
    pub fn term(&mut self, logic: &Logic, term: Term) -> String {
        for &var in logic.free_vars(term) {
            if self.is_new(Item::Var(var)) {
                let sort = self.sort(logic, logic.var_sort(var));
                self.text += &format!("(declare-const {} {sort})\n", Printer::var(logic, var));
            }
        }
        self.open_term(logic, term)
    }

    /// The text of a term whose unbound variables the caller will bind.
    pub fn open_term(&mut self, logic: &Logic, term: Term) -> String {
        let (mut uses, mut pending) = (HashMap::<Term, u32>::new(), vec![term]);
        while let Some(term) = pending.pop() {
            let count = uses.entry(term).or_default();
            *count += 1;
            if *count == 1 && !self.declared.contains(&Item::Term(term)) {
                pending.extend(logic[term].children());
            }
        }
        let mut out = String::new();
        self.write(logic, term, &uses, &mut out);
        out
    }

    pub fn var(logic: &Logic, var: Var) -> String {
        format!("{}.v{}", identifier(logic.var_name(var)), var.index())
    }

    /// The name of a member of an enumeration, or of an element of a free sort.
    pub fn element(logic: &Logic, sort: SortId, number: u32) -> String {
        let name = logic[sort].members.get(number as usize).unwrap_or(&logic[sort].name);
        format!("{}.s{}.{number}", identifier(name), sort.index())
    }

    /// `((x S) (y T))`.
    pub fn binders(&mut self, logic: &Logic, vars: &[Var]) -> String {
        let mut binder =
            |&var: &Var| format!("({} {})", Printer::var(logic, var), self.sort(logic, logic.var_sort(var)));
        format!("({})", vars.iter().map(&mut binder).collect::<Vec<_>>().join(" "))
    }

    pub fn sort(&mut self, logic: &Logic, sort: Sort) -> String {
        let id = match sort {
            Sort::Bool => return "Bool".into(),
            Sort::Int => return "Int".into(),
            Sort::Real => return "Real".into(),
            Sort::Free(id) if self.is_numeric(logic, id) => return "Real".into(),
            Sort::Enum(id) | Sort::Free(id) => id,
        };
        let name = format!("{}.s{}", identifier(&logic[id].name), id.index());
        if self.is_new(Item::Sort(id)) {
            let size = self.sizes.get(&id).copied().unwrap_or(logic[id].members.len() as u32);
            let members: Vec<_> = (0..size).map(|at| format!("({})", Printer::element(logic, id, at))).collect();
            self.text += &match size {
                0 => format!("(declare-sort {name} 0)\n"),
                _ => format!("(declare-datatype {name} ({}))\n", members.join(" ")),
            };
        }
        name
    }

    fn is_numeric(&self, logic: &Logic, sort: SortId) -> bool {
        self.ground && logic[sort].members.is_empty() && !self.sizes.contains_key(&sort)
    }

    pub fn symbol(&mut self, logic: &Logic, symbol: Symbol) -> String {
        let info = &logic[symbol];
        let name = format!("{}.{}", identifier(&info.name), symbol.index());
        if self.is_new(Item::Symbol(symbol)) {
            let arguments: Vec<_> = info.arguments.iter().map(|&sort| self.sort(logic, sort)).collect();
            let result = self.sort(logic, info.result);
            self.text += &format!("(declare-fun {name} ({}) {result})\n", arguments.join(" "));
        }
        name
    }

    fn is_new(&mut self, item: Item) -> bool {
        let new = self.declared.insert(item);
        self.trail.extend(new.then_some(item));
        new
    }

    fn write(&mut self, logic: &Logic, term: Term, uses: &HashMap<Term, u32>, out: &mut String) {
        let node = &logic[term];
        let quantifier = matches!(node, Node::Forall(..));
        let named = !node.children().is_empty()
            && (quantifier
                || self.declared.contains(&Item::Term(term))
                || (uses[&term] > 1 && exceeds(logic, term, &mut { INLINE_NODES })));
        if !named {
            return self.write_node(logic, term, uses, out);
        }
        let (name, free) = (format!("f.t{}", term.index()), logic.free_vars(term));
        let vars = if self.ground { &[] } else { free };
        if self.is_new(Item::Term(term)) {
            if quantifier && self.ground {
                self.text += &format!("(declare-const {name} Bool)\n");
            } else {
                let mut body = String::new();
                self.write_node(logic, term, uses, &mut body);
                let (binders, sort) = (self.binders(logic, vars), self.sort(logic, logic.sort(term)));
                self.text += &format!("(define-fun {name} {binders} {sort} {body})\n");
            }
        }
        let arguments: String = vars.iter().map(|&var| format!(" {}", Printer::var(logic, var))).collect();
        *out += &if vars.is_empty() { name } else { format!("({name}{arguments})") };
    }

    fn write_node(&mut self, logic: &Logic, term: Term, uses: &HashMap<Term, u32>, out: &mut String) {
        let signed = |negative: bool, text: String| if negative { format!("(- {text})") } else { text };
        let head = match &logic[term] {
            Node::Bool(value) => value.to_string(),
            Node::Int(value) => signed(*value < 0, value.unsigned_abs().to_string()),
            Node::Real(value) => {
                signed(*value.numer() < 0, format!("(/ {}.0 {}.0)", value.numer().unsigned_abs(), value.denom()))
            }
            &Node::Element(sort, number) => self.declare_element(logic, term, sort, number),
            &Node::Var(var) => Printer::var(logic, var),
            &Node::Apply(symbol, _) => self.symbol(logic, symbol),
            Node::Not(_) => "not".into(),
            Node::And(_) => "and".into(),
            Node::Or(_) => "or".into(),
            Node::Ite(_) => "ite".into(),
            Node::Equal(_) => "=".into(),
            &Node::Less([first, _]) => match logic.sort(first) {
                Sort::Free(id) if !self.is_numeric(logic, id) => self.order(logic, id),
                _ => "<".into(),
            },
            Node::Add(_) => "+".into(),
            Node::Multiply(_) => "*".into(),
            Node::Divide(_) => "div".into(),
            Node::Modulo(_) => "mod".into(),
            Node::Forall(vars, _) => format!("forall {}", self.binders(logic, vars)),
            Node::Count(..) => unreachable!("counts are eliminated before they are printed"),
        };
        if logic[term].children().is_empty() {
            return *out += &head;
        }
        out.push('(');
        *out += &head;
        for &child in logic[term].children() {
            out.push(' ');
            self.write(logic, child, uses, out);
        }
        out.push(')');
    }

    fn declare_element(&mut self, logic: &Logic, term: Term, sort: Sort, number: u32) -> String {
        let (Sort::Enum(id) | Sort::Free(id)) = sort else { unreachable!("only named sorts have elements") };
        let (sort_name, name) = (self.sort(logic, sort), Printer::element(logic, id, number));
        if sort == Sort::Free(id) && !self.sizes.contains_key(&id) && self.is_new(Item::Term(term)) {
            self.text += &format!("(declare-const {name} {sort_name})\n");
            for item in &self.trail {
                if let Item::Term(other) = *item
                    && let Node::Element(other_sort, other_number) = logic[other]
                    && (other_sort == sort && other_number != number)
                {
                    self.text += &format!("(assert (distinct {name} {}))\n", Printer::element(logic, id, other_number));
                }
            }
        }
        name
    }

    fn order(&mut self, logic: &Logic, id: SortId) -> String {
        let sort = self.sort(logic, Sort::Free(id));
        let less = format!("{sort}.less");
        if !self.is_new(Item::Order(id)) {
            return less;
        }
        self.text += &match self.sizes.get(&id) {
            Some(&size) => {
                let rank = |var: &str| {
                    let arm = |rest, at| format!("(ite (= {var} {}) {at} {rest})", Printer::element(logic, id, at));
                    (1..size).fold("0".to_string(), arm)
                };
                format!("(define-fun {less} ((a {sort}) (b {sort})) Bool (< {} {}))\n", rank("a"), rank("b"))
            }
            None => format!(
                "(declare-fun {less} ({sort} {sort}) Bool)\n\
                 (assert (forall ((a {sort}) (b {sort})) (= ({less} a b) (not (or (= a b) ({less} b a))))))\n\
                 (assert (forall ((a {sort}) (b {sort}) (c {sort})) (=> (and ({less} a b) ({less} b c)) ({less} a c))))\n"
            ),
        };
        less
    }
}

/// Whether the term, written out, has more nodes than `budget`.
fn exceeds(logic: &Logic, term: Term, budget: &mut usize) -> bool {
    let Some(rest) = budget.checked_sub(1) else { return true };
    *budget = rest;
    logic[term].children().iter().any(|&child| exceeds(logic, child, budget))
}
