# Finds the uses of the CPU's variables in constexpr functions.
#
# nvcc puts null in place of such a variable's address, so `table[i]` reads from `4 * i`. A
# constexpr function cannot cast a number to a pointer, so an address there that has no pointer for
# a base is such a variable's, or a real nullptr. A register takes the highest kind written to it:
#
#   NULL_BASED    null, perhaps with an offset: a variable's address, or a nullptr
#   NUMBER        made by arithmetic alone
#   OTHER
#
# To pass such an address on is harmless by itself, as with std::ranges::less and other empty
# objects. So it is followed through calls and returns, until something reads or writes there.

BEGIN {
  NULL_BASED = 1
  NUMBER = 2
  OTHER = 3
}

# The register or constant in the address of a plain load or store, or else nothing.
function address_in(word,    i, address) {
  if (word[1] !~ /^(ld|st)(\.v[248])?\.[bfsu][0-9]+$/) return ""
  for (i = 2; i in word && word[i] !~ /^\[/; i++) continue
  address = word[i]
  gsub(/^\[|(\+.*)?\]$/, "", address)
  return address
}

function kind_of(operand, n) {
  if (operand == "0") return source_line(place[n], 0) ~ /nullptr|NULL/ ? OTHER : NULL_BASED
  if (operand ~ /^[0-9]+$/) return NUMBER
  return operand in kinds ? kinds[operand] : OTHER
}

function kind_written(name, n, word,    a, b) {
  if (word[1] ~ /^(mov|add)\.[bsu]64/) return kind_of(word[3], n)
  if (word[1] ~ /^(shl\.b64|shr\.[bsu]64|rem\.[su]64|mul\.(lo\.[su]64|wide)|cvt\.[su]64\.[su])/) {
    return NUMBER
  }
  if (word[1] == "and.b64" && word[4] ~ /^[0-9]+$/ && word[4] + 0 < 2 ^ 32) return NUMBER
  if (word[1] ~ /^selp\.[bsu]64/) {
    a = kind_of(word[3], n)
    b = kind_of(word[4], n)
    return a > b ? a : b
  }
  if (word[1] ~ /^ld\.[bu]64/ && word[3] ~ /^\[%SP/) {
    # A call can have replaced a nullptr on the stack.
    a = kind_of(word[3], n)
    return a == NULL_BASED && stored_at[word[3]] < called_at ? OTHER : a
  }
  # Only a table of bytes takes an index as it comes.
  if (word[1] == "parameter" && reads_bytes && parameter_type(name, word[3]) ~ /long$/) {
    return NUMBER
  }
  return OTHER
}

function raise_kind(register, kind) {
  if (register in kinds && kinds[register] >= kind) return
  kinds[register] = kind
  changed = 1
}

# In a function that is not constexpr, it tells only the constants from the rest.
function find_kinds(name, in_constexpr,    n, word) {
  split("", kinds)
  reads_bytes = 0
  for (n = first[name]; n <= last[name]; n++) reads_bytes += code[n] ~ /^(ld|st)\.[bsu]8 /
  do {
    changed = called_at = 0
    for (n = first[name]; n <= last[name]; n++) {
      if (!(n in block_of)) continue
      if (code[n] ~ /^call /) called_at = n
      if (code[n] !~ /^[^ ]+ (%rd|\[%SP)/ || code[n] ~ /^(call|argument|return) /) continue
      split(code[n], word, " ")
      if (!in_constexpr) {
        raise_kind(word[2], word[1] ~ /^mov/ && word[3] ~ /^[0-9]+$/ ? kind_of(word[3], n) : OTHER)
      } else if (word[2] ~ /^%/) {
        raise_kind(word[2], kind_written(name, n, word))
      } else {
        raise_kind(word[2], word[1] ~ /^st\.[bu]64/ ? kind_of(word[3], n) : OTHER)
        stored_at[word[2]] = n
      }
    }
  } while (changed && in_constexpr)
}

# What a function does with the address that its statement "OPERATION REGISTER SOURCE" receives: any
# of "access", "test" against null, "store" and "return".
function uses_of(name, operation, from,    key, holds, grew, n, word, uses, inner) {
  key = name SUBSEP operation SUBSEP from
  if (key in known_uses || !(name in first)) return known_uses[key]
  known_uses[key] = ""  # In case it recurses.
  do {
    grew = 0
    for (n = first[name]; n <= last[name]; n++) {
      if (!(n in block_of)) continue
      split(code[n], word, " ")
      if (address_in(word) in holds) return known_uses[key] = uses " access"
      inner = ""
      if (word[1] == operation && word[3] == from) {
        inner = word[2]
      } else if (word[1] == "argument") {
        if (!(word[2] in holds)) continue
        inner = uses_of(word[4], "parameter", word[3])
        if (sub(/ return/, "", inner)) holds[word[4]] = 1
        uses = uses inner
        inner = ""
      } else if (word[1] == "return") {
        if (word[2] in holds && uses !~ /return/) uses = uses " return"
      } else if (word[1] ~ /^setp/) {
        if (word[3] in holds && word[4] == "0") uses = uses " test"
      } else if (word[3] in holds || (word[1] ~ /^selp/ && word[4] in holds)) {
        if (word[1] ~ /^(mov|add|selp|cvta|result|ld)/ || word[2] ~ /^\[%SP/) inner = word[2]
        else if (word[1] ~ /^st\./) uses = uses " store"
        if (word[1] == "result") delete holds[word[3]]
      }
      if (inner != "" && !(inner in holds)) holds[inner] = grew = 1
    }
  } while (grew)
  return known_uses[key] = uses
}

# What the callers of a function do with the address that it returns.
function uses_by_callers(name, levels,    caller, count, i, inner, uses) {
  count = split(callers[name], caller, " ")
  for (i = 1; i <= count; i++) {
    inner = uses_of(caller[i], "result", name)
    uses = uses inner
    if (inner ~ /return/ && levels > 0) uses = uses uses_by_callers(caller[i], levels - 1)
  }
  return uses
}

function find_callers(    n, word) {
  for (n in block_of) {
    if (code[n] !~ /^result %rd/) continue
    split(code[n], word, " ")
    if ((word[3], owner[block_of[n]]) in is_caller) continue
    is_caller[word[3], owner[block_of[n]]] = 1
    callers[word[3]] = callers[word[3]] " " owner[block_of[n]]
  }
}

# Whether a function's source has a way to write a null pointer, up to its statement `n`.
function spells_null(name, n,    offset) {
  if (file_of(place[n]) != file_of(declared_at[name])) return 1
  for (offset = line_of(declared_at[name]) - line_of(place[n]); offset <= 0; offset++) {
    if (source_line(place[n], offset) ~ /nullptr|NULL/) return 1
  }
  return source_line(place[n], 0) ~ /[{][}]|return (0|[a-z_A-Z:]+\(\));/
}

# Unlike a reference, a pointer may be meant to be null. An array that is stored, as in a std::span,
# is as good as read.
function is_fault(name, n, uses, kind, type) {
  if (type ~ /\*( const)?$/ && kind == NULL_BASED && (uses ~ /test/ || spells_null(name, n))) {
    return 0
  }
  return uses ~ /access/ || (uses ~ /store/ && type ~ /\(&\) \[|std::array<.*&$/)
}

function passes_variable(name, n, word, kind, in_constexpr,    uses, type) {
  uses = uses_of(word[4], "parameter", word[3])
  if (uses == "") return 0
  type = parameter_type(word[4], word[3])
  if (type !~ /&$|\(&\) \[/ && !(in_constexpr && type ~ /\*( const)?$|\(\*\) \[/)) return 0
  if (uses ~ /return/) {
    uses = uses uses_of(name, "result", word[4])
    if (uses_of(name, "result", word[4]) ~ /return/) uses = uses uses_by_callers(name, 4)
  }
  return is_fault(name, n, uses, kind, type)
}

function check_variables(name,    in_constexpr, n, word, kind) {
  in_constexpr = is_constexpr(name)
  find_kinds(name, in_constexpr)
  for (n = first[name]; n <= last[name]; n++) {
    if (!(n in block_of) || code[n] !~ /^(ld\.|st\.|argument |return )/) continue
    split(code[n], word, " ")
    kind = kind_of(word[1] ~ /\./ ? address_in(word) : word[2], n)
    if (kind == OTHER) continue
    if (word[1] == "argument") {
      if (!passes_variable(name, n, word, kind, in_constexpr)) continue
    } else if (word[1] == "return") {
      if (!in_constexpr || result_kind(name) == "") continue
      if (!is_fault(name, n, uses_by_callers(name, 4), kind, result_kind(name))) continue
    }
    report(n, "host_variable")
  }
}
