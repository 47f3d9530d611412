#include "fuzz/support/calls.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_split.h"
#include "runtime/bytecode/program_file.h"
#include "runtime/op_signature.h"
#include "runtime/resource_table.h"
#include "tenon/builtin_ops.h"
#include "tenon/op_registry.h"

namespace tenon::fuzz {
namespace {

constexpr size_t kMostCalls = 8;

const std::vector<const OpDef*>& AllOps() {
  static const std::vector<const OpDef*> kAll = BuiltinOps().All();
  return kAll;
}

absl::Status Bind(const OpDef& def, const Node& node) {
  ResourceTable resources;
  return def.Bind(node.attributes, node.input_types, node.output_types, resources).status();
}

AttributeValue& ValueOf(Node& node, const AttributeDef& def) {
  const auto found = std::ranges::find(node.attributes, def.name, &Attribute::name);
  if (found != node.attributes.end()) return found->value;
  return node.attributes.emplace_back(Attribute{def.name, def.default_value}).value;
}

// An op that refuses a string quotes those that it would take.
void TakeHint(const OpDef& def, const Node& node, std::string& text, Dice& dice) {
  const absl::Status refusal = Bind(def, node);
  const std::vector<std::string> pieces = absl::StrSplit(refusal.message(), '"');
  if (pieces.size() > 3) text = pieces[3 + 2 * dice.Below((pieces.size() - 2) / 2)];
}

void ChangeAttribute(const OpDef& def, const AttributeDef& attribute, Node& node, Dice& dice) {
  AttributeValue& value = ValueOf(node, attribute);
  auto* integers = std::get_if<std::vector<int64_t>>(&value);
  if (integers != nullptr && integers->empty()) {
    integers->assign(dice.OneOf({1, 2, 3, 4, 4, 4, 5, 8}), dice.OneOf({0, 1, 1, 1}));
    return;
  }
  dice.Change(value);
  if (auto* text = std::get_if<std::string>(&value)) TakeHint(def, node, *text, dice);
}

Tensor NewOperand(DType dtype, bool is_const, const Shape& usual, Dice& dice) {
  if (!kDataTypes.contains(dtype)) return {};
  const int64_t rank = usual.rank();
  const auto cut = static_cast<int>(dice.Below(rank + 1));
  if (is_const) {
    return dice.NewTensor(dtype, dice.OneOf<Shape>({{}, {}, {rank}, {rank}, {cut}, {rank, 2}}));
  }
  return dice.NewTensor(dtype, dice.OneOf<Shape>({usual,
                                                  usual,
                                                  usual,
                                                  usual,
                                                  {},
                                                  {},
                                                  usual.Slice(cut),
                                                  usual.Slice(0, cut),
                                                  dice.NewShape()}));
}

bool HasHandle(const std::vector<DType>& types) {
  return std::ranges::any_of(types, [](DType dtype) { return kHandleTypes.contains(dtype); });
}

// Gives `call` those of `model`'s attributes and operands that suit it, in their order.
void Imitate(const Call& model, const OpDef& def, Call& call, Dice& dice) {
  for (const AttributeDef& attribute : def.attributes()) {
    const AttributeValue* value = FindAttribute(model.node.attributes, attribute.name);
    if (value != nullptr) ValueOf(call.node, attribute) = *value;
  }
  auto next = model.operands.begin();
  for (Tensor& operand : call.operands) {
    const auto found =
        std::ranges::find(next, model.operands.end(), operand.dtype(), &Tensor::dtype);
    if (found == model.operands.end() || dice.OneIn(8)) continue;
    operand = *found;
    next = found + 1;
  }
}

// Types that fit the op's signature, and operands whose shapes have much in common with each other
// and with those of `model`.
Call NewCall(const OpDef& def, const Call& model, Dice& dice) {
  std::vector<DType> familiar = model.node.input_types;
  for (const Attribute& attribute : model.node.attributes) {
    if (const auto* dtype = std::get_if<DType>(&attribute.value)) familiar.push_back(*dtype);
  }
  const auto choose = [&](TypeSet allowed) {
    const DType dtype = familiar.empty() ? DType::kInvalid : dice.Pick(familiar);
    return allowed.contains(dtype) ? dtype : dice.Type(allowed);
  };
  std::map<std::string, DType> variables;
  for (const auto& [name, allowed] : def.constraints()) variables[name] = choose(allowed);
  const auto type_of = [&](const std::string& name) {
    if (name == "any") return choose(kDataTypes);
    if (name == "index") return choose(kIndexTypes);
    return DTypeNamed(name).value_or(variables.try_emplace(name, choose(kDataTypes)).first->second);
  };
  Call call{{def.name()}};
  const Shape usual = model.operands.empty() ? dice.NewShape() : dice.Pick(model.operands).shape();
  const SignatureItems items = ParseSignature(def.signature()).value();
  for (const bool are_operands : {true, false}) {
    const size_t list_length = dice.OneOf({0, 1, 1, 1, 2, 2, 3});
    for (const SignatureItem& item : are_operands ? items.operands : items.results) {
      for (size_t left = item.is_list ? list_length : 1; left > 0; --left) {
        const DType dtype = type_of(std::string(item.type));
        (are_operands ? call.node.input_types : call.node.output_types).push_back(dtype);
        if (are_operands) call.operands.push_back(NewOperand(dtype, item.is_const, usual, dice));
      }
    }
  }
  for (const AttributeDef& attribute : def.attributes()) {
    if (attribute.required || dice.OneIn(4)) ChangeAttribute(def, attribute, call.node, dice);
  }
  if (!dice.OneIn(4)) Imitate(model, def, call, dice);
  return call;
}

// An op with a similar name is often a variant of the same, or works on the same kind of handle.
const OpDef& PickOpNear(const std::string& name, Dice& dice) {
  const std::vector<const OpDef*>& all = AllOps();
  const size_t place = std::ranges::lower_bound(all, name, {}, &OpDef::name) - all.begin();
  const size_t reach = dice.OneOf({2, 8, 16});
  return *all[(place + all.size() + dice.Below(2 * reach + 1) - reach) % all.size()];
}

const OpDef& PickOpOnHandles(Dice& dice) {
  while (true) {
    const OpDef& def = *dice.Pick(AllOps());
    const std::vector<SignatureItem> operands = ParseSignature(def.signature())->operands;
    if (!operands.empty() && (operands[0].type == "resource" || operands[0].type == "variant")) {
      return def;
    }
  }
}

// Goes on with the handles that the calls made, or else starts afresh.
void AddCall(std::vector<Call>& calls, Dice& dice) {
  const bool has_handles = !calls.empty() && HasHandle(calls[0].node.output_types);
  const Call model = calls.empty() || dice.OneIn(3) ? Call{} : dice.Pick(calls);
  const OpDef& def = model.node.op.empty()          ? *dice.Pick(AllOps())
                     : has_handles && dice.OneIn(2) ? PickOpOnHandles(dice)
                                                    : PickOpNear(model.node.op, dice);
  Call call = NewCall(def, model, dice);
  for (int tries = 8; tries > 0 && !Bind(def, call.node).ok(); --tries) {
    call = NewCall(def, model, dice);
  }
  if (!HasHandle(call.node.input_types)) calls.clear();
  calls.push_back(std::move(call));
}

void ReplaceType(std::vector<Call>& calls, DType from, DType to, Dice& dice) {
  for (Call& call : calls) {
    std::ranges::replace(call.node.input_types, from, to);
    std::ranges::replace(call.node.output_types, from, to);
    for (Attribute& attribute : call.node.attributes) {
      if (attribute.value == AttributeValue(from)) attribute.value = to;
    }
    for (Tensor& operand : call.operands) {
      if (operand.dtype() == from) operand = dice.Remake(operand, to, operand.shape());
    }
  }
}

// Changes one size wherever it occurs, or adds an axis to all operands of one rank, so that
// operands that fitted each other still do.
void ReshapeTogether(Call& call, Dice& dice) {
  const Shape model = dice.Pick(call.operands).shape();
  const bool adds_axis = model.rank() == 0 || dice.OneIn(6);
  const int64_t from = adds_axis ? 0 : model[static_cast<int>(dice.Below(model.rank()))];
  const int64_t to = dice.Size();
  for (Tensor& operand : call.operands) {
    if (operand.dtype() == DType::kInvalid) continue;
    Ints sizes(operand.shape().begin(), operand.shape().end());
    if (!adds_axis) {
      std::ranges::replace(sizes, from, to);
    } else if (operand.rank() == model.rank()) {
      sizes.insert(sizes.begin(), to);
    }
    operand = dice.Remake(operand, operand.dtype(), Shape(std::move(sizes)));
  }
}

void ChangeArity(Call& call, Dice& dice) {
  if (dice.OneIn(2)) {
    dice.Change(call.node.output_types);
    return;
  }
  std::vector<std::pair<DType, Tensor>> operands;
  operands.reserve(call.operands.size());
  for (size_t i = 0; i < call.operands.size(); ++i) {
    operands.emplace_back(call.node.input_types[i], call.operands[i]);
  }
  dice.ChangeList(operands, [&](std::pair<DType, Tensor>& operand) {
    operand.first = dice.Type(kAllTypes);
    operand.second = NewOperand(operand.first, dice.OneIn(2), operand.second.shape(), dice);
  });
  call.node.input_types.clear();
  call.operands.clear();
  for (auto& [dtype, tensor] : operands) {
    call.node.input_types.push_back(dtype);
    call.operands.push_back(std::move(tensor));
  }
}

void MutateOnce(std::vector<Call>& calls, Dice& dice) {
  const size_t choice = dice.Below(100);
  if (calls.empty() || choice < 6 || (HasHandle(calls[0].node.output_types) && dice.OneIn(3))) {
    return AddCall(calls, dice);
  }
  Call& call = dice.OneIn(2) ? calls.back() : dice.Pick(calls);
  if (choice < 8) {
    dice.ChangeList(calls, [](Call&) {});
  } else if (choice < 13) {
    ChangeOp(call.node, dice);
  } else if (choice < 18) {
    ChangeArity(call, dice);
  } else if (choice < 38 || call.operands.empty()) {
    ChangeAttribute(call.node, dice);
  } else if (Tensor& operand = dice.Pick(call.operands); operand.dtype() == DType::kInvalid) {
    AddCall(calls, dice);
  } else if (choice < 45) {
    ReplaceType(calls, operand.dtype(), dice.Type(), dice);
  } else if (choice < 60) {
    ReshapeTogether(call, dice);
  } else {
    dice.Change(operand);
  }
}

}  // namespace

std::vector<Call> DecodeCalls(std::string_view bytes) {
  absl::StatusOr<ProgramFile> file = ReadProgram(bytes);
  if (!file.ok()) return {};
  std::vector<Call> calls;
  const std::vector<Tensor>& constants = file->program.constants;
  auto next = constants.begin();
  for (Node& node : file->program.nodes) {
    Call& call = calls.emplace_back(Call{std::move(node)});
    for (const DType dtype : call.node.input_types) {
      Tensor& operand = call.operands.emplace_back();
      if (kHandleTypes.contains(dtype)) continue;
      if (next == constants.end() || next->dtype() != dtype) return {};
      operand = *next++;
    }
  }
  return calls;
}

Program ProgramOf(const std::vector<Call>& calls) {
  Program program;
  for (const Call& call : calls) {
    program.nodes.push_back(call.node);
    std::ranges::copy_if(call.operands, std::back_inserter(program.constants),
                         [](const Tensor& operand) { return operand.dtype() != DType::kInvalid; });
  }
  return program;
}

void Mutate(std::vector<Call>& calls, Dice& dice) {
  do {
    MutateOnce(calls, dice);
  } while (dice.OneIn(3));
  while (calls.size() > kMostCalls) calls.erase(calls.begin() + dice.Below(calls.size()));
}

void ChangeAttribute(Node& node, Dice& dice) {
  const std::shared_ptr<const OpDef> def = BuiltinOps().Find(node.op);
  if (def == nullptr || def->attributes().empty()) return;
  if (!node.attributes.empty() && dice.OneIn(12)) {
    node.attributes.erase(node.attributes.begin() + dice.Below(node.attributes.size()));
  } else {
    ChangeAttribute(*def, dice.Pick(def->attributes()), node, dice);
  }
}

void ChangeOp(Node& node, Dice& dice) {
  const std::shared_ptr<const OpDef> old = BuiltinOps().Find(node.op);
  for (size_t tries = AllOps().size(); tries > 0; --tries) {
    const OpDef& def = *dice.Pick(AllOps());
    if (old == nullptr || def.signature() == old->signature() ||
        (tries % 16 == 0 && Bind(def, node).ok())) {
      node.op = def.name();
      return;
    }
  }
}

size_t Replace(uint8_t* data, size_t size, size_t max_size, const Program& program) {
  std::string bytes;
  const absl::Status status = WriteProgram(program, [&](std::string_view piece) {
    bytes += piece;
    return absl::OkStatus();
  });
  if (!status.ok() || bytes.size() > max_size) return size;
  std::ranges::copy(bytes, data);
  return bytes.size();
}

}  // namespace tenon::fuzz
