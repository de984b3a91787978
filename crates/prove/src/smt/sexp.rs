//! The S-expressions that a solver answers with.

use num_traits::CheckedDiv;
use throng_model::Rational64;

const DEEPEST: usize = 2000;

/// ```
/// use throng_prove::smt::Sexp;
/// let (sexp, _) = Sexp::parse(b"(- (/ 1.0 2.0))").unwrap();
/// assert_eq!(sexp.number(), Some((-1, 2).into()));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Sexp {
    Atom(String),
    List(Vec<Sexp>),
}

impl Sexp {
    /// The first expression and the bytes that it took, or `None` if it is not complete yet. What cannot be an
    /// expression is read as an atom that means nothing.
    pub fn parse(text: &[u8]) -> Option<(Sexp, usize)> {
        let (mut open, mut at): (Vec<Vec<Sexp>>, _) = (Vec::new(), 0);
        let length_to = |from: usize, end: &dyn Fn(u8) -> bool| text[from..].iter().position(|&byte| end(byte));
        loop {
            let (start, first) = (at, *text.get(at)?);
            at += 1;
            let item = match first {
                _ if first.is_ascii_whitespace() => continue,
                b';' => {
                    at += length_to(at, &|byte| byte == b'\n')?;
                    continue;
                }
                b'(' if open.len() < DEEPEST => {
                    open.push(Vec::new());
                    continue;
                }
                b'(' => return Some((Sexp::Atom("(".into()), at)),
                b')' => open.pop().map_or(Sexp::Atom(")".into()), Sexp::List),
                _ => {
                    at += match first {
                        b'"' | b'|' => length_to(at, &|byte| byte == first)? + 1,
                        _ => length_to(at, &|byte| byte.is_ascii_whitespace() || b"()".contains(&byte))?,
                    };
                    Sexp::Atom(String::from_utf8_lossy(&text[start..at]).into())
                }
            };
            match open.last_mut() {
                Some(list) => list.push(item),
                None => return Some((item, at)),
            }
        }
    }

    pub fn atom(&self) -> Option<&str> {
        if let Sexp::Atom(text) = self { Some(text) } else { None }
    }

    pub fn list(&self) -> Option<&[Sexp]> {
        if let Sexp::List(items) = self { Some(items) } else { None }
    }

    /// The value of a numeral, a decimal, or their negation or quotient, if it fits.
    pub fn number(&self) -> Option<Rational64> {
        match self {
            Sexp::Atom(text) => {
                let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
                let digits: u64 = format!("{whole}{fraction}").parse().ok()?;
                Some(Rational64::new(digits.try_into().ok()?, 10_i64.checked_pow(fraction.len() as u32)?))
            }
            Sexp::List(items) => match (items.first()?.atom()?, &items[1..]) {
                ("-", [operand]) => Some(-operand.number()?),
                ("/", [a, b]) => a.number()?.checked_div(&b.number()?),
                _ => None,
            },
        }
    }
}

impl std::fmt::Display for Sexp {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Sexp::Atom(text) => f.write_str(text),
            Sexp::List(items) => write!(f, "({})", items.iter().map(Sexp::to_string).collect::<Vec<_>>().join(" ")),
        }
    }
}
