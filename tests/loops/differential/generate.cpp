// Writes random programs that have no undefined behaviour: generate FIRST_SEED COUNT OUTPUT

#include <array>
#include <fstream>
#include <random>
#include <string>
#include <vector>

namespace {

class Generator {
 public:
  explicit Generator(unsigned seed) : engine_{seed}, name_{"program_" + std::to_string(seed)} {}

  std::string start() const { return name_ + "::f0"; }

  std::string program() {
    std::string text = "namespace " + name_ + " {\n";
    for (unsigned f = 0; f < functions; ++f) text += head(f) + ";\n";
    text += "Word (*const pointers[])(Place&, Byte*, Word, Word) = {f0, f1, f2, f3};\n";
    for (unsigned f = 0; f < functions; ++f) {
      pointers_ = {"p", "place.in_heap", "place.on_stack"};
      text += head(f) + " {\nif (--place.calls_left < 0) return a ^ b;\nWord c = " +
              std::to_string(engine_()) + ";\n";
      text += block(3);
      text += expand("return $e;\n}\n", 0);
    }
    return text + "}\n";
  }

 private:
  static constexpr unsigned functions = 4;

  static std::string head(unsigned f) {
    return "Word f" + std::to_string(f) + "(Place& place, Byte* p, Word a, Word b)";
  }

  std::string pick(const std::vector<std::string>& choices) {
    return choices[engine_() % choices.size()];
  }

  std::string expression(unsigned depth) {
    if (depth == 0) return expand(pick({"$v", "$v", "Word{$n}"}), 0);
    return expand(pick({"($x + $x)", "($x * $x)", "($x ^ $x >> $n % 64)", "($x / ($x | 1))",
                        "($x < $x ? $x : $x)", "get<$t>($p, $x)", "get<$t>($p, $n)",
                        "place.table[$x % place.table.size()]", "juggle<$t>($x, $x)",
                        "Word(double($x % 9973) * 1.37 + double(float($x % 101) / 3.0F))", "$v"}),
                  depth - 1);
  }

  std::string block(unsigned depth) {
    // NOLINTBEGIN(bugprone-suspicious-missing-comma)
    static const std::vector<std::string> simple{
        "$v += $e;",
        "$v ^= $e;",
        "put<$t>($p, $e, $e);",
        "put<$t>($p, $n, $e);",
        "put<$t>($p, $e, $v);",
        "std::memmove($p + $v % 30, $p + $v % 30, $v % 47);",
        "std::memset($p + $v % 30, int($v & 255), $v % 47);",
        "std::memmove($p + $n % 30, $p + $n % 30, $n % 47);",
        "$v += f$f(place, $p, $v, $v + $n);",
        "$v ^= pointers[$v % 4](place, $p, $v, $n);",
        "place.total += $e;",
        "keep(place, $p, $e);",
        "if (place.kept) { a += get<Word>(place.kept->bytes.data(), b); place.kept = "
        "std::move(place.kept->next); }",
        "if ($v % 1499 == 7) getppid();"};
    static const std::vector<std::string> nested{
        "if ($e % 3 == 0) {\n$b} else {\n$b}",
        "for (Word turns = $v % 4; turns > 0; --turns) {\n$b}",
        "switch ($v % 5) { case 0: {\n$b} break; case 3: {\n$b} break; default: c = ~c; }",
        "{ Byte $q[span_bytes] = {Byte(a)};\n$B}",
        "{ Byte* $q = new Byte[span_bytes + b % 200]();\n$Bdelete[] $q; }",
        "{ auto* $q = (Byte*)std::calloc(span_bytes, 1); put<Word>($q, a, b);\n"
        "$q = (Byte*)std::realloc($q, span_bytes + c % 500);\n$Bstd::free($q); }"};
    // NOLINTEND(bugprone-suspicious-missing-comma)
    std::string text;
    for (unsigned count = 2 + engine_() % 3; count > 0; --count) {
      text += expand(pick(depth > 0 && engine_() % 3 == 0 ? nested : simple), depth - 1) + '\n';
    }
    return text;
  }

  /// `$q` is a new pointer, which the block `$B` may use.
  std::string expand(const std::string& pattern, unsigned depth) {
    const std::string fresh = "q" + std::to_string(pointers_.size());
    std::string text;
    for (std::size_t i = 0; i < pattern.size(); ++i) {
      if (pattern[i] != '$') {
        text += pattern[i];
        continue;
      }
      switch (pattern[++i]) {
        case 'v':
          text += pick({"a", "b", "c"});
          break;
        case 'n':
          text += std::to_string(engine_() % 1000);
          break;
        case 'f':
          text += std::to_string(engine_() % functions);
          break;
        case 't':
          text += pick(
              {"Byte", "signed char", "std::int16_t", "std::uint32_t", "std::int32_t", "Word"});
          break;
        case 'p':
          text += engine_() % 4 != 0 ? pick(pointers_) : choice_of_pointers();
          break;
        case 'e':
          text += expression(2);
          break;
        case 'x':
          text += expression(depth);
          break;
        case 'b':
          text += block(depth);
          break;
        case 'q':
          text += fresh;
          break;
        default:
          pointers_.push_back(fresh);
          text += block(depth);
          pointers_.pop_back();
      }
    }
    return text;
  }

  std::string choice_of_pointers() {
    std::string text = "(c % 2 == 0 ? &*" + pick(pointers_);
    return text + " : &*" + pick(pointers_) + ")";
  }

  std::mt19937 engine_;
  std::string name_;
  std::vector<std::string> pointers_;
};

}  // namespace

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape)
  if (count != 4) return 2;
  const auto first = unsigned(std::stoul(arguments[1]));
  const auto last = first + unsigned(std::stoul(arguments[2]));
  std::ofstream out{arguments[3]};
  out << "#include \"differential/world.hpp\"\nnamespace tandem::test {\nnamespace {\n";
  std::string list;
  for (unsigned seed = first; seed < last; ++seed) {
    Generator generator{seed};
    out << generator.program();
    list += "run_program<" + generator.start() + ">, ";
  }
  out << "const Program all[] = {" << list
      << "};\n}\nstd::span<const Program> programs() { return all; }\n}\n";
  return out.flush() ? 0 : 1;
}
