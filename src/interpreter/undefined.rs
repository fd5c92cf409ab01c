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
    #[error("an address with no buffer behind it")]
    NoBuffer,
    #[error("an address that is not aligned as the access says")]
    Misaligned,
    #[error("the bits of an address, which the driver chooses")]
    AddressBits,
    #[error("an image or a sampler that does not suit the instruction")]
    UnsuitableImage,
    #[error("OpUnreachable")]
    Unreachable,
    #[error("a data race")]
    DataRace,
    #[error("the order in which invocations run")]
    Order,
    #[error("a barrier that not all invocations reach together")]
    DivergentBarrier,
    #[error("a derivative in control flow that is not uniform")]
    DivergentDerivative,
    #[error("invocations that Vulkan does not promise to have reconverged")]
    Reconvergence,
    #[error("a read from an invocation that is not active")]
    InactiveInvocation,
    #[error("an operand that must be the same in all invocations, and is not")]
    DivergentOperand,
    #[error("a divergent index into descriptors without NonUniform on the pointer or image in use")]
    DivergentDescriptor,
    #[error("a divergent index into push constants")]
    DivergentPushConstant,
    #[error("a write to read-only memory")]
    ReadOnly,
    #[error("a write to memory that two variables share without Aliased")]
    Aliasing,
    #[error("an atomic in a helper invocation")]
    HelperAtomic,
    #[error("an interlock that does not begin and end exactly once")]
    Interlock,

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
