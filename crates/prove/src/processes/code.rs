//! Ground terms in a form that runs fast, on one state or on a block of states side by side.

use std::array::from_fn;

/// Truth is 1 and falsity 0. Sums saturate.
#[derive(Clone, Debug)]
pub enum Code {
    Constant(i64),
    Cell(usize),
    Is(usize, i64),
    IsNot(usize, i64),
    Not(Box<Code>),
    And(Box<[Code]>),
    Or(Box<[Code]>),
    Ite(Box<[Code; 3]>),
    Equal(Box<[Code; 2]>),
    Less(Box<[Code; 2]>),
    /// Each summand with its factor.
    Sum(Box<[(i64, Code)]>),
}

impl Code {
    pub fn value(&self, state: &[i64]) -> i64 {
        self.values(state.as_chunks::<1>().0)[0]
    }

    #[inline]
    pub fn holds(&self, state: &[i64]) -> bool {
        match self {
            Code::And(parts) => parts.iter().all(|part| match *part {
                Code::Is(cell, value) => state[cell] == value,
                Code::IsNot(cell, value) => state[cell] != value,
                _ => part.value(state) != 0,
            }),
            _ => self.value(state) != 0,
        }
    }

    /// `block[cell][lane]` is a cell of the state in that lane.
    pub fn values<const LANES: usize>(&self, block: &[[i64; LANES]]) -> [i64; LANES] {
        let zip = |a: [i64; LANES], b: [i64; LANES], op: fn(i64, i64) -> i64| from_fn(|lane| op(a[lane], b[lane]));
        match self {
            &Code::Constant(value) => [value; LANES],
            &Code::Cell(cell) => block[cell],
            &Code::Is(cell, value) => from_fn(|lane| (block[cell][lane] == value).into()),
            &Code::IsNot(cell, value) => from_fn(|lane| (block[cell][lane] != value).into()),
            Code::Not(inner) => inner.values(block).map(|truth| truth ^ 1),
            Code::And(parts) => parts.iter().fold([1; LANES], |all, part| {
                if all == [0; LANES] { all } else { zip(all, part.values(block), |a, b| a & b) }
            }),
            Code::Or(parts) => parts.iter().fold([0; LANES], |any, part| {
                if any == [1; LANES] { any } else { zip(any, part.values(block), |a, b| a | b) }
            }),
            Code::Ite(parts) => match parts[0].values(block) {
                condition if condition == [1; LANES] => parts[1].values(block),
                condition if condition == [0; LANES] => parts[2].values(block),
                condition => {
                    let (then, otherwise) = (parts[1].values(block), parts[2].values(block));
                    from_fn(|lane| if condition[lane] == 1 { then[lane] } else { otherwise[lane] })
                }
            },
            Code::Equal(sides) => zip(sides[0].values(block), sides[1].values(block), |a, b| (a == b).into()),
            Code::Less(sides) => zip(sides[0].values(block), sides[1].values(block), |a, b| (a < b).into()),
            Code::Sum(parts) => parts.iter().fold([0; LANES], |sum, (factor, part)| {
                zip(sum, part.values(block).map(|value| value.saturating_mul(*factor)), i64::saturating_add)
            }),
        }
    }
}
