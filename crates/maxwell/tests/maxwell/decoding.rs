//! What a decoded instruction tells its user, and how code is listed.

use shaderlift_maxwell::{Choice, Instruction, Listing, Predicate, Register, Value};

#[test]
fn fields_are_read_by_meaning() {
    let instruction = Instruction::decode(0x4c5a_108c_005a_0201).unwrap();
    assert_eq!(instruction.display(8).to_string(), "@!P2 FADD.FTZ.RM R1, R2, |c[0x3][0x14]|");

    let guard = instruction.guard().unwrap();
    assert_eq!((guard.value, guard.inverted), (Value::Predicate(Predicate(2)), true));
    let modifiers = [Choice::Flush, Choice::Round, Choice::Saturate, Choice::Scale];
    assert_eq!(modifiers.map(|choice| instruction.modifier(choice)), [Some(1), Some(1), Some(0), None]);
    let operands: Vec<_> = instruction.operands().map(|it| (it.value, it.is_result, it.absolute)).collect();
    let constant = Value::Constant { bank: 3, index: Register::ZERO, offset: 20 };
    let register = |number| Value::Register(Register(number));
    assert_eq!(operands, [(register(1), true, false), (register(2), false, false), (constant, false, true)]);
}

#[test]
fn a_scheduling_word_is_never_an_instruction() {
    const EXIT: u64 = 0xe300_0000_0007_000f;
    const BRANCH_TO_ITSELF: u64 = 0xe240_0fff_ff87_000f;
    let words = [EXIT, EXIT, 0, BRANCH_TO_ITSELF, EXIT, BRANCH_TO_ITSELF];
    let code: Vec<_> = words.into_iter().flat_map(u64::to_le_bytes).chain([1, 2, 3]).collect();
    let expected = "       0  e30000000007000f  .schedule
       8  e30000000007000f  EXIT
      10  0000000000000000  .illegal
      18  e2400fffff87000f  BRA 0x18
      20  e30000000007000f  .schedule
      28  e2400fffff87000f  BRA 0x28
";
    assert_eq!(Listing::of_code(&code).to_string(), expected);
}
