//! Reads one instruction's assembly by our own grammar, which may be newer than an assembler's.

use std::collections::VecDeque;

use rspirv::grammar::{INSTRUCTION_TABLE, LogicalOperand, OperandKind, OperandQuantifier};

use super::grammar;

/// The instruction in `line` with a number for each name. `None` unless it is grammatical, and has
/// nothing but ids, integers and plain enumerants.
pub fn spelt_in_numbers(line: &str) -> Option<String> {
    let mut tokens: VecDeque<&str> = line.split(';').next()?.split_whitespace().collect();
    let mut result = None;
    if tokens.get(1) == Some(&"=") {
        result = tokens.drain(..2).next();
    }
    let name = tokens.pop_front()?.strip_prefix("Op")?;
    let entry = INSTRUCTION_TABLE.iter().find(|it| it.opname == name)?;
    let is_result = |operand: &LogicalOperand| operand.kind == OperandKind::IdResult;
    match (entry.operands.iter().position(is_result), result) {
        (Some(at), Some(id)) if at <= tokens.len() => tokens.insert(at, id),
        (None, None) => {}
        _ => return None,
    }
    let mut words = Vec::new();
    read(entry.operands, &mut tokens, &mut words)?;
    let (opcode, length) = (entry.opcode as u32, words.len() + 1);
    (tokens.is_empty()).then(|| format!("OpUnknown({opcode}, {length}) {}", words.join(" ")))
}

fn read(
    expected: &[LogicalOperand],
    tokens: &mut VecDeque<&str>,
    words: &mut Vec<String>,
) -> Option<()> {
    for operand in expected {
        let count = match operand.quantifier {
            OperandQuantifier::One => 1,
            OperandQuantifier::ZeroOrOne => tokens.len().min(1),
            OperandQuantifier::ZeroOrMore => tokens.len(),
        };
        for _ in 0..count {
            let token = tokens.pop_front()?;
            if is_id(operand.kind) {
                words.push(token.starts_with('%').then(|| token.to_owned())?);
            } else {
                let number = number(operand.kind, token)?;
                words.push(format!("!{number}"));
                read(&grammar::parameters(operand.kind, number)?, tokens, words)?;
            }
        }
    }
    Some(())
}

fn is_id(kind: OperandKind) -> bool {
    use OperandKind::*;
    matches!(
        kind,
        IdResultType | IdResult | IdRef | IdScope | IdMemorySemantics
    )
}

fn number(kind: OperandKind, token: &str) -> Option<u32> {
    macro_rules! of_kinds {
        ($($name:ident)*) => {
            match kind {
                OperandKind::LiteralInteger => token.parse().ok(),
                $(OperandKind::$name => token.parse::<spirv::$name>().ok().map(|it| it as u32),)*
                _ => None,
            }
        };
    }
    of_kinds!(Capability Decoration BuiltIn StorageClass ExecutionMode SourceLanguage)
}

#[cfg(test)]
mod tests {
    use super::spelt_in_numbers;

    #[test]
    fn only_what_is_grammatical_is_spelt() {
        for (line, expected) in [
            (
                "%a = OpIAdd %t %b %c ; sum",
                Some("OpUnknown(128, 5) %t %a %b %c"),
            ),
            (
                "OpDecorate %a BuiltIn PointSize",
                Some("OpUnknown(71, 4) %a !11 !1"),
            ),
            ("%a = OpIAdd %t %b", None),
            ("%a = OpIAdd %t %b %c %d", None),
            ("OpIAdd %t %a %b %c", None),
            ("%a = OpConstant %t 1", None),
            ("OpCapability Shady", None),
        ] {
            assert_eq!(spelt_in_numbers(line).as_deref(), expected, "{line}");
        }
    }
}
