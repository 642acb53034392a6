#pragma once

#include <llvm/IR/IRBuilder.h>

namespace guardjit::orc {

/// The check IR's arithmetic, on values that are all i64. It gives the forms that one would write
/// by hand, since no pass need run between here and the backend.
class WordBuilder : public llvm::IRBuilder<> {
public:
  using Value = llvm::Value;
  using IRBuilder::IRBuilder;

  Value* word(Value* value) { return CreateZExtOrBitCast(value, getInt64Ty()); }
  Value* real(Value* value) { return CreateBitCast(value, getDoubleTy()); }
  Value* pointer(Value* value) { return CreateIntToPtr(value, getPtrTy()); }

  /// Whether the word is not zero, as an i1.
  Value* truth(Value* value) {
    const auto* widened = llvm::dyn_cast<llvm::ZExtInst>(value);
    return widened && widened->getSrcTy() == getInt1Ty() ? widened->getOperand(0)
                                                         : CreateIsNotNull(value);
  }

  /// `predicate` is ICMP_EQ or ICMP_NE.
  Value* compare(llvm::CmpInst::Predicate predicate, Value* a, Value* b) {
    // Whether a remainder is zero does not depend on how the quotient is rounded.
    Value* truncated = b == getInt64(0) ? truncated_.lookup(a) : nullptr;
    return CreateICmp(predicate, truncated ? truncated : a, b);
  }

  Value* overflows(llvm::Intrinsic::ID operation, Value* a, Value* b) {
    return word(CreateExtractValue(CreateBinaryIntrinsic(operation, a, b), 1));
  }

  struct Division {
    Value *quotient, *remainder;
  };

  /// Emits floor_divide(). Hardware may trap on the divisors 0 and -1, so they multiply instead.
  Division divide(Value* a, Value* b) {
    const auto* known = llvm::dyn_cast<llvm::ConstantInt>(b);
    if (known && !known->isNegative() && known->getValue().isPowerOf2())
      return {CreateAShr(a, known->getValue().logBase2()), CreateAnd(a, known->getValue() - 1)};

    Value* zero = getInt64(0);
    Value* one = getInt64(1);
    Value* would_trap = CreateICmpULE(CreateAdd(b, one), one);
    Value* divisor = CreateSelect(would_trap, one, b);
    Value* quotient = CreateSDiv(a, divisor);
    Value* rest = CreateSRem(a, divisor);
    Value* signs_differ = CreateICmpSLT(CreateXor(a, b), zero);
    Value* rounded_up = CreateAnd(CreateIsNotNull(rest), signs_differ);
    Value* floor = CreateSub(quotient, word(rounded_up));
    const Division floored = {CreateSelect(would_trap, CreateMul(a, b), floor),
                              CreateAdd(rest, CreateSelect(rounded_up, b, zero))};
    truncated_[floored.remainder] = rest;
    return floored;
  }

private:
  /// The hardware's remainder, by the one that divide() made of it.
  llvm::DenseMap<Value*, Value*> truncated_;
};

} // namespace guardjit::orc
