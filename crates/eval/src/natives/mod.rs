//! The library operators that TLC implements in Java.

mod bags;
mod binary;
mod files;
mod folds;
mod graphs;
mod json;
mod numbers;
mod pictures;
mod programs;
mod random;
mod reflection;
mod sequences;
mod tlc;
mod trace;
mod world;

use throng_model::{LazySet, Native, Set, Value};

pub use binary::to_binary;
pub(crate) use random::shuffled;
pub(crate) use world::World;

use crate::error::{Fault, Result};
use crate::values::{Access, index, lazy, members, settle};
use crate::{At, Instance};

/// An argument of a native operator.
pub enum Operand<'a> {
    Value(Value),
    Operator(&'a mut dyn FnMut(&[Value]) -> Result<Value>),
}

impl<'a> Operand<'a> {
    pub(crate) fn shorten<'b>(self) -> Operand<'b>
    where
        'a: 'b,
    {
        match self {
            Operand::Value(value) => Operand::Value(value),
            Operand::Operator(operator) => Operand::Operator(operator),
        }
    }
}

/// One call of a native operator.
pub(crate) struct Call<'c, 'o> {
    instance: &'c Instance,
    native: Native,
    operands: &'c mut [Operand<'o>],
    at: At<'c>,
}

/// Like `call`, but has no effect.
pub(crate) fn repeat(instance: &Instance, native: Native, operands: &mut [Operand], at: At) -> Result<Value> {
    use Native::*;
    match native {
        Print => Call { instance, native, operands, at }.operand(1),
        PrintT | TlcSet | JsonSerialize | NdJsonSerialize | IoSerialize | CsvWrite | CsvWriteRecord => {
            Ok(Value::Bool(true))
        }
        RandomElement | RandomSubset | RandomSetOfSubsets | RandomSubsetSet | Serialize | TlcEvalDefinition
        | IoExec | IoEnvExec | IoExecTemplate | IoEnvExecTemplate => {
            Err(Fault::new("this cannot be evaluated a second time"))
        }
        _ => call(instance, native, operands, at),
    }
}

pub(crate) fn call(instance: &Instance, native: Native, operands: &mut [Operand], at: At) -> Result<Value> {
    let call = &mut Call { instance, native, operands, at };
    use Native::*;
    match native {
        Fail => tlc::fail(call),
        Any => Ok(lazy(LazySet::Anything)),
        Assert => tlc::assert(call),
        AssertError => Ok(Value::Bool(call.operand(1).is_err() && call.apply(1, &[]).is_err())),
        JavaTime => Ok(tlc::time()),
        Permutations => tlc::permutations(call),
        Print | PrintT => tlc::print(call),
        ToString => Ok(call.string(&call.value(0)?.to_string())),
        TlcEvalDefinition => tlc::definition(call),
        TlcFingerprint => Ok(Value::Int(tlc::fingerprint(&call.value(0)?) as i32 as i64)),
        TlcModelValue => Ok(Value::Atom(instance.model().symbols.get(call.operand(0)?.text()?))),
        TlcGet | TlcGetOrDefault => world::get(call),
        TlcSet => world::set(call),
        CounterExample => Ok(trace::counterexample(call)),
        ToTrace => trace::of_counterexample(call),
        Trace => trace::to_current_state(call),

        RandomElement => random::element(call),
        RandomSubset => random::subset(call),
        RandomSetOfSubsets | RandomSubsetSet => random::subsets(call),

        Infinity | RealDivide => Err(Fault::new(format!("`{}` of module Reals cannot be evaluated", native.name()))),
        BitAnd | BitOr | BitXor | BitNot | ShiftRight => numbers::bitwise(call),
        Atoi => numbers::parse(call),
        Binomial => numbers::binomial(call),
        Factorial => numbers::factorial(call),
        ReduceFraction => numbers::reduce(call),
        ChiSquare => numbers::chi_square(call),

        IsABag => bags::is_bag(call),
        BagAdd => bags::sum(&[call.operand(0)?, call.operand(1)?]),
        BagUnion => bags::sum(&call.members(0)?),
        BagSubtract => bags::subtract(call),
        BagCardinality => bags::cardinality(call),
        BagOfAll => bags::image(call),
        IsSubBag => bags::is_sub_bag(call),
        SubBag => bags::sub_bags(call),
        FoldBag => bags::fold(call),

        FoldSet | FoldFunction | FoldSeq | FoldFunctionOnSet => folds::over_set(call),
        FoldLeft | FoldLeftDomain | FoldRight | FoldRightDomain => folds::over_sequence(call),
        Quantify => folds::count(call),
        KSubset => folds::subsets_of_size(call),
        IsInjective => folds::is_injective(call),
        AntiFunction => folds::inverse(call),

        SelectSeq => sequences::select(call),
        SortSeq => sequences::sort(call),
        SetToSeq => Ok(Value::tuple(call.members(0)?.iter().cloned())),
        SetToSeqs => Ok(Value::set(tlc::orderings(&call.members(0)?)?.into_iter().map(Value::tuple))),
        Contains => sequences::contains(call),
        IsPrefix => sequences::is_prefix(call),
        LongestCommonPrefix => sequences::common_prefix(call),
        RemoveFirst | RemoveFirstMatch => sequences::remove_first(call),
        ReplaceAllSubSeqs | ReplaceFirstSubSeq => sequences::replace(call),
        SelectInSeq | SelectLastInSeq | SelectInSubSeq | SelectLastInSubSeq => sequences::find(call),
        Suffixes => sequences::suffixes(call),
        AllSubSeqs => sequences::subsequences(call),

        AreConnectedIn | UndirectedAreConnectedIn => graphs::are_connected(call),
        SimplePath | UndirectedSimplePath => graphs::simple_paths(call),
        IsStronglyConnected => graphs::is_strongly_connected(call),
        ConnectedComponents => graphs::components(call),
        CausalOrder => graphs::causal_order(call),

        DotDiGraph => pictures::dot(call),
        SvgElemToString => pictures::svg(call),
        NodeOfRingNetwork => pictures::point_on_ring(call),
        NodesOfDirectedMultiGraph => pictures::layout(call),
        PointOnLine => pictures::point_on_line(call),

        ToJson | ToJsonArray | ToJsonObject => json::to_text(call),
        HaveSameJson => json::have_same(call),
        JsonSerialize | NdJsonSerialize => json::write(call),
        JsonDeserialize | NdJsonDeserialize => json::read(call),
        IoSerialize => binary::save(call),
        IoDeserialize => binary::load(call),
        Serialize => files::serialize(call),
        Deserialize => files::deserialize(call),
        CsvRead | CsvRecords => files::read_csv(call),
        CsvWrite => files::write_csv(call),
        CsvWriteRecord => files::write_csv_record(call),
        IoEnv => Ok(programs::environment(call)),
        IoExec | IoEnvExec | IoExecTemplate | IoEnvExecTemplate => programs::run(call),
    }
}

impl Call<'_, '_> {
    /// An operand as it was given, perhaps a lazy set.
    fn operand(&self, index: usize) -> Result<Value> {
        match self.operands.get(index) {
            Some(Operand::Value(value)) => Ok(value.clone()),
            _ => Err(self.misused(index, "a value")),
        }
    }

    fn value(&self, index: usize) -> Result<Value> {
        settle(self.operand(index)?)
    }

    fn int(&self, index: usize) -> Result<i64> {
        self.operand(index)?.int()
    }

    fn members(&self, index: usize) -> Result<Set> {
        members(&self.operand(index)?)
    }

    /// Applies the operator that is the operand at `index`.
    fn apply(&mut self, index: usize, arguments: &[Value]) -> Result<Value> {
        match self.operands.get_mut(index) {
            Some(Operand::Operator(operator)) => operator(arguments),
            _ => Err(self.misused(index, "an operator")),
        }
    }

    fn apply_to(&mut self, index: usize, argument: &Value) -> Result<Value> {
        settle(self.apply(index, std::slice::from_ref(argument))?)
    }

    fn field<'v>(&self, record: &'v Value, name: &str) -> Result<&'v Value> {
        index(record, &self.string(name))
    }

    fn misused(&self, index: usize, kind: &str) -> Fault {
        Fault::new(format!("argument {} of `{}` must be {kind}", index + 1, self.native.name()))
    }

    fn string(&self, text: &str) -> Value {
        self.instance.model().string(text)
    }

    fn record<'n>(&self, fields: impl IntoIterator<Item = (&'n str, Value)>) -> Value {
        self.instance.model().record(fields)
    }
}
