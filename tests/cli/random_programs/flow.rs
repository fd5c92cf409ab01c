//! Random control flow, calls and memory accesses.

use std::mem::take;

use super::operands::Operand::Below;
use super::types::{BOOL, INT, Type};
use super::writer::Writer;

/// The length of `%local` and of `%private`.
pub const ARRAY_LENGTH: u32 = 5;

impl Writer {
    /// Constructs nest at most `depth` deep.
    pub fn statement(&mut self, depth: u32) {
        match self.rng.u8(..20) {
            0 if depth > 0 => self.selection(depth - 1),
            1 if depth > 0 => self.switch(depth - 1),
            2 if depth > 0 => self.repetition(depth - 1),
            3 if depth > 0 => self.call(depth - 1),
            4 | 5 => self.array_access(),
            _ => self.operation(),
        }
    }

    /// A few statements whose values are out of scope afterwards. Gives one, and the last block.
    fn region(&mut self, label: &str, depth: u32, ty: Type) -> (String, String) {
        let outer = self.values.len();
        self.label(label);
        for _ in 0..self.rng.u8(1..=2) {
            self.statement(depth);
        }
        let value = self.any(ty);
        self.values.truncate(outer);
        (value, self.block.clone())
    }

    fn join(&mut self, arms: &[String], merge: &str, depth: u32) {
        let ty = self.any_number();
        let mut incoming = String::new();
        for arm in arms {
            let (value, block) = self.region(arm, depth, ty);
            self.line(format!("OpBranch {merge}"));
            incoming += &format!(" {value} {block}");
        }
        self.label(merge);
        let value = self.op("OpPhi", ty, incoming);
        self.keep(ty, value);
    }

    fn selection(&mut self, depth: u32) {
        let (condition, [yes, no, merge]) = (self.any(BOOL), [(); 3].map(|()| self.id()));
        self.line(format!(
            "OpSelectionMerge {merge} None\nOpBranchConditional {condition} {yes} {no}"
        ));
        self.join(&[yes, no], &merge, depth);
    }

    fn switch(&mut self, depth: u32) {
        let ty = INT.bits(self.pick(&[8, 16, 32, 32, 64]));
        let ty = if self.may_use(&ty) { ty } else { INT };
        let (selector, [default, one, two, merge]) =
            (self.operand(ty, Below(5)), [(); 4].map(|()| self.id()));
        self.line(format!(
            "OpSelectionMerge {merge} None\nOpSwitch {selector} {default} 1 {one} 2 {two} 4 {two}"
        ));
        self.join(&[default, one, two], &merge, depth);
    }

    /// Up to three rounds, which may end early.
    fn repetition(&mut self, depth: u32) {
        let ty = self.any_number();
        let (rounds, start, before) = (
            self.operand(INT, Below(4)),
            self.any(ty),
            self.block.clone(),
        );
        let [header, body, latch, merge, next_count, next] = [(); 6].map(|()| self.id());
        self.line(format!("OpBranch {header}"));
        self.label(&header);
        let count = self.op("OpPhi", INT, format!("%zero {before} {next_count} {latch}"));
        let carried = self.op("OpPhi", ty, format!("{start} {before} {next} {latch}"));
        let goes_on = self.op("OpULessThan", BOOL, format!("{count} {rounds}"));
        self.line(format!(
            "OpLoopMerge {merge} {latch} None\nOpBranchConditional {goes_on} {body} {merge}"
        ));
        self.values
            .extend([(INT, count.clone()), (ty, carried.clone())]);
        let (value, _) = self.region(&body, depth, ty);
        let stays = self.any(BOOL);
        self.line(format!("OpBranchConditional {stays} {latch} {merge}"));
        self.label(&latch);
        self.line(format!(
            "{next_count} = OpIAdd {INT} {count} %one\n{next} = OpCopyObject {ty} {value}"
        ));
        self.line(format!("OpBranch {header}"));
        self.label(&merge);
        self.output(INT, &count);
        self.output(ty, &carried);
    }

    /// The callee shares the caller's array, and returns from two places.
    fn call(&mut self, depth: u32) {
        let ty = self.any_number();
        let argument = self.any(ty);
        let caller = (
            take(&mut self.code),
            take(&mut self.values),
            take(&mut self.block),
            take(&mut self.local),
        );
        let callee = self.op("OpFunction", ty, format!("None {ty}_function"));
        let parameter = self.op("OpFunctionParameter", ty, "");
        self.local = self.op("OpFunctionParameter", "%function_array", "");
        self.values.push((ty, parameter));
        let [entry, early, late] = [(); 3].map(|()| self.id());
        self.label(&entry);
        let condition = self.any(BOOL);
        self.line(format!(
            "OpSelectionMerge {late} None\nOpBranchConditional {condition} {early} {late}"
        ));
        for label in [early, late] {
            let (value, _) = self.region(&label, depth, ty);
            self.line(format!("OpReturnValue {value}"));
        }
        self.functions += &format!("{}OpFunctionEnd\n", self.code);
        (self.code, self.values, self.block, self.local) = caller;
        let value = self.op(
            "OpFunctionCall",
            ty,
            format!("{callee} {argument} {}", self.local),
        );
        self.keep(ty, value);
    }

    fn array_access(&mut self) {
        let (array, pointer) = match self.rng.bool() {
            true => (self.local.clone(), "%function_int"),
            false => ("%private".to_owned(), "%private_int"),
        };
        let [to, from] = [(); 2].map(|()| {
            let index = self.operand(INT, Below(ARRAY_LENGTH));
            self.op("OpAccessChain", pointer, format!("{array} {index}"))
        });
        let stored = self.any(INT);
        self.line(format!("OpStore {to} {stored}"));
        let loaded = self.op("OpLoad", INT, from);
        self.keep(INT, loaded);
    }
}
