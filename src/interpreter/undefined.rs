//! The kinds of undefined behaviour.

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Undefined {
    #[error("an OpUndef")]
    Undef,
    #[error("uninitialised memory")]
    Uninitialised,
    #[error("an output that is never written")]
    UnwrittenOutput,
    #[error("an access out of bounds")]
    OutOfBounds,
    #[error("OpUnreachable")]
    Unreachable,
    #[error("a data race")]
    DataRace,
    #[error("the order in which invocations run")]
    Order,
    #[error("a barrier that not all invocations reach together")]
    DivergentBarrier,
    #[error("a derivative in divergent control flow")]
    DivergentDerivative,
    #[error("a write to read-only memory")]
    ReadOnly,
    #[error("a write to memory that two variables share without Aliased")]
    Aliasing,
    #[error("an atomic in a helper invocation")]
    HelperAtomic,

    #[error("a division by zero")]
    DivisionByZero,
    #[error("a division that overflows")]
    DivisionOverflow,
    #[error("a remainder of a negative number")]
    NegativeRemainder,
    #[error("an overflow that a decoration rules out")]
    Wrap,
    #[error("a shift by the width or more")]
    OversizedShift,
    #[error("a bit field beyond the width")]
    OversizedBitField,
    #[error("a conversion out of range")]
    ConversionOutOfRange,
    #[error("an argument outside the function's domain")]
    Domain,
    #[error("an infinity or a NaN, which drivers need not preserve")]
    NotFinite,
    #[error("a value beyond the range of RelaxedPrecision")]
    RelaxedRange,
    #[error("how the driver rounds floats")]
    Rounding,
}
