//! Linear temporal logic over numbered atoms, with negation on atoms only.

pub type AtomId = usize;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ltl {
    Constant(bool),
    /// The atom has this truth value.
    Atom(AtomId, bool),
    And(Vec<Ltl>),
    Or(Vec<Ltl>),
    Next(Box<Ltl>),
    Until(Box<Ltl>, Box<Ltl>),
    /// The dual of `Until`: the second holds up to and including a moment when the first does, or for ever.
    Release(Box<Ltl>, Box<Ltl>),
    /// The operand held one step ago. The flag is the value at the start.
    Previous(bool, Box<Ltl>),
    Since(Box<Ltl>, Box<Ltl>),
    /// The dual of `Since`.
    Trigger(Box<Ltl>, Box<Ltl>),
}

pub const TRUE: Ltl = Ltl::Constant(true);
pub const FALSE: Ltl = Ltl::Constant(false);

impl Ltl {
    pub fn all(parts: impl IntoIterator<Item = Ltl>) -> Ltl {
        Ltl::junction(true, parts)
    }

    pub fn any(parts: impl IntoIterator<Item = Ltl>) -> Ltl {
        Ltl::junction(false, parts)
    }

    /// A flat conjunction or disjunction without constants.
    pub fn junction(conjunction: bool, parts: impl IntoIterator<Item = Ltl>) -> Ltl {
        let mut flat = Vec::new();
        for part in parts {
            match part {
                Ltl::Constant(truth) if truth == conjunction => {}
                Ltl::Constant(_) => return part,
                _ => flat.extend(part.operands_of(conjunction)),
            }
        }
        match flat.len() {
            0 => Ltl::Constant(conjunction),
            1 => flat.remove(0),
            _ if conjunction => Ltl::And(flat),
            _ => Ltl::Or(flat),
        }
    }

    /// The conjuncts, or the disjuncts.
    pub fn operands_of(self, conjunction: bool) -> Vec<Ltl> {
        match (self, conjunction) {
            (Ltl::And(parts), true) | (Ltl::Or(parts), false) => parts,
            (Ltl::Constant(truth), _) if truth == conjunction => Vec::new(),
            (other, _) => vec![other],
        }
    }

    pub fn until(self, goal: Ltl) -> Ltl {
        if let Ltl::Constant(_) = goal { goal } else { Ltl::Until(self.into(), goal.into()) }
    }

    pub fn release(self, kept: Ltl) -> Ltl {
        if let Ltl::Constant(_) = kept { kept } else { Ltl::Release(self.into(), kept.into()) }
    }

    pub fn eventually(self) -> Ltl {
        TRUE.until(self)
    }

    pub fn always(self) -> Ltl {
        FALSE.release(self)
    }

    pub fn negated(&self) -> Ltl {
        let not = |operand: &Ltl| Box::new(operand.negated());
        match self {
            Ltl::Constant(truth) => Ltl::Constant(!truth),
            Ltl::Atom(atom, truth) => Ltl::Atom(*atom, !truth),
            Ltl::And(parts) => Ltl::Or(parts.iter().map(Ltl::negated).collect()),
            Ltl::Or(parts) => Ltl::And(parts.iter().map(Ltl::negated).collect()),
            Ltl::Next(a) => Ltl::Next(not(a)),
            Ltl::Until(a, b) => Ltl::Release(not(a), not(b)),
            Ltl::Release(a, b) => Ltl::Until(not(a), not(b)),
            Ltl::Previous(at_start, a) => Ltl::Previous(!at_start, not(a)),
            Ltl::Since(a, b) => Ltl::Trigger(not(a), not(b)),
            Ltl::Trigger(a, b) => Ltl::Since(not(a), not(b)),
        }
    }

    pub fn children(&self) -> Vec<&Ltl> {
        match self {
            Ltl::Constant(_) | Ltl::Atom(..) => Vec::new(),
            Ltl::And(parts) | Ltl::Or(parts) => parts.iter().collect(),
            Ltl::Next(a) | Ltl::Previous(_, a) => vec![a],
            Ltl::Until(a, b) | Ltl::Release(a, b) | Ltl::Since(a, b) | Ltl::Trigger(a, b) => vec![a, b],
        }
    }

    /// Whether it speaks of the current step alone.
    pub fn is_propositional(&self) -> bool {
        match self {
            Ltl::Constant(_) | Ltl::Atom(..) => true,
            Ltl::And(parts) | Ltl::Or(parts) => parts.iter().all(Ltl::is_propositional),
            _ => false,
        }
    }

    /// Whether each behaviour that satisfies it has a prefix that shows so.
    pub fn is_guarantee(&self) -> bool {
        !matches!(self, Ltl::Release(..)) && self.children().into_iter().all(Ltl::is_guarantee)
    }

    /// The truth of a propositional formula. Atoms are asked for from left to right, and only as far as needed.
    #[inline]
    pub fn truth<E>(&self, atom: &mut impl FnMut(AtomId) -> Result<bool, E>) -> Result<bool, E> {
        let (parts, neutral) = match self {
            Ltl::Constant(truth) => return Ok(*truth),
            Ltl::Atom(id, truth) => return Ok(atom(*id)? == *truth),
            Ltl::And(parts) => (parts, true),
            Ltl::Or(parts) => (parts, false),
            _ => unreachable!("only propositional formulas have a truth value at one step"),
        };
        for part in parts {
            if part.truth(atom)? != neutral {
                return Ok(!neutral);
            }
        }
        Ok(neutral)
    }
}
