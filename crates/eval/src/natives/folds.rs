//! Folds, and the other operators of the modules FiniteSetsExt and Functions.

use throng_model::{Native, Set, Value};

use super::Call;
use crate::error::Result;
use crate::values::{Access, Combinations, MAX_SET_SIZE, Members, check_size, index, set_of};

/// The operator takes an item and then the result so far.
pub fn over_set(call: &mut Call) -> Result<Value> {
    let (base, source) = (call.operand(1)?, call.operand(2)?);
    let keys = match call.native {
        Native::FoldSet => return Members::of(&source)?.try_fold(base, |so_far, item| call.apply(0, &[item, so_far])),
        Native::FoldFunctionOnSet => source.function().and_then(|_| call.members(3))?,
        _ => source.function()?.domain.clone(),
    };
    keys.iter().try_fold(base, |so_far, key| call.apply(0, &[index(&source, key)?.clone(), so_far]))
}

pub fn over_sequence(call: &mut Call) -> Result<Value> {
    let from_left = matches!(call.native, Native::FoldLeft | Native::FoldLeftDomain);
    let (base, sequence) =
        if from_left { (call.operand(1)?, call.operand(2)?) } else { (call.operand(2)?, call.operand(1)?) };
    let mut items = sequence.sequence()?;
    if matches!(call.native, Native::FoldLeftDomain | Native::FoldRightDomain) {
        items = &sequence.function()?.domain;
    }
    if from_left {
        items.iter().try_fold(base, |so_far, item| call.apply(0, &[so_far, item.clone()]))
    } else {
        items.iter().try_rfold(base, |so_far, item| call.apply(0, &[item.clone(), so_far]))
    }
}

pub fn count(call: &mut Call) -> Result<Value> {
    let mut members = Members::of(&call.operand(0)?)?;
    members.try_fold(0, |count, member| Ok(count + i64::from(call.apply(1, &[member])?.bool()?))).map(Value::Int)
}

pub fn subsets_of_size(call: &Call) -> Result<Value> {
    let size = usize::try_from(call.int(0)?).unwrap_or(usize::MAX);
    let subsets: Vec<_> = Combinations::new(call.members(1)?, size..=size).take(MAX_SET_SIZE + 1).collect();
    check_size(subsets.len())?;
    Ok(Value::Set(Set::from_sorted(subsets)))
}

pub fn is_injective(call: &Call) -> Result<Value> {
    let images = call.operand(0)?.function()?.values.to_vec();
    Ok(Value::Bool(images.len() == set_of(images)?.len()))
}

/// Where several keys have one image, it takes the least, as `CHOOSE` does.
pub fn inverse(call: &Call) -> Result<Value> {
    Ok(Value::function(call.operand(0)?.function()?.pairs().map(|(key, image)| (image.clone(), key.clone()))))
}
