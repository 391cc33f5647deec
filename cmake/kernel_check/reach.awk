# Finds the code that kernels can reach.
#
# It searches one graph, whose nodes are the basic blocks and the variables. To mention a function
# counts as calling it, which covers tables and virtual functions. Unoptimised code keeps branches
# that are never taken, as after std::is_constant_evaluated(), so it follows constants far enough to
# leave those out. It fills in:
#
#   reached[1..reached_count]  the nodes, nearest first. A function stands for its first block.
#   parent[NODE], parent_place[NODE], owner[NODE]
#   block_of[N]                only for the statements that can run
#   addressed[SYMBOL]          what is mentioned other than by a call or a virtual table
#   calls_null[N]

function link(from, to, where) {
  if (to in owner) return
  owner[to] = to ~ /^\$L__BB/ ? owner[from] : to
  parent[to] = from
  parent_place[to] = where
  reached[++reached_count] = to
  changed = 1
}

function link_mentions(from, text, where,    word, count, i) {
  count = split(text, word, /[^A-Za-z0-9_$%]+/)
  for (i = 1; i <= count; i++) {
    if (word[i] in symbols) {
      if (from !~ /^_ZT[VC]/) addressed[word[i]] = 1
      link(from, word[i], where)
    } else if (word[i] ~ /^\$L__BB/) {
      link(from, word[i], "")
    }
  }
}

# An operand's value as a string, which is empty unless that is a constant.
function value_of(operand) {
  if (operand ~ /^-?[0-9]+$/) return operand ""
  return operand in values ? values[operand] : ""
}

# A register is a constant for as long as every write to it agrees.
function assign(register, value) {
  if (!(register in values)) {
    values[register] = value
  } else if (values[register] != value && values[register] != "") {
    values[register] = ""
    changed = 1
  }
}

# The result of an instruction, of the few kinds that carry a bool to a branch.
function result_of(word,    a, b) {
  if (word[1] == "result") return word[3] ~ /is_constant_evaluated/ ? "0" : ""
  a = value_of(word[3])
  if (a == "") return ""
  b = value_of(word[4])
  if (word[1] ~ /^mov\./) return a
  if (word[1] ~ /^cvt\.[su][0-9]+\.[su]/ && (a == "0" || a == "1")) return a
  if (word[1] ~ /^and\./ && a == "0") return a
  if (word[1] == "not.pred") return a == "0" ? "-1" : "0"
  if (word[1] ~ /^setp\.(eq|ne)\.[bsu][0-9]+$/ && b == "0") {
    return (a == "0") == (word[1] ~ /eq/) ? "-1" : "0"
  }
  return ""
}

# Goes once through the blocks of a function that are known to run.
function scan_function(name,    n, word, block, running, condition) {
  block = name
  running = 1
  for (n = first[name]; n <= last[name]; n++) {
    if (code[n] ~ /^\$L__BB.*:$/) {
      word[1] = substr(code[n], 1, length(code[n]) - 1)
      if (running) link(block, word[1], "")
      block = word[1]
      running = block in owner
      continue
    }
    if (!running) continue
    block_of[n] = block
    split(code[n], word, " ")
    if (word[1] == "call") {
      if (word[2] in symbols) link(block, word[2], place[n])
      else calls_null[n] = value_of(word[2]) == "0"
    } else if (word[1] ~ /^@%/ && word[2] ~ /^bra/ && word[3] ~ /^\$L__BB/) {
      condition = value_of(substr(word[1], 2))
      if (condition != "0") link(block, word[3], "")
      running = condition == "" || condition == "0"
    } else if (word[1] == "argument" || word[1] == "return") {
      link_mentions(block, word[2], place[n])
    } else {
      if (word[2] ~ /^%/) assign(word[2], word[1] == "parameter" ? "" : result_of(word))
      if (word[1] ~ /^@/) assign(word[3], "")
      if (word[1] != "result" && code[n] ~ /[[ ][A-Za-z_$]/) link_mentions(block, code[n], place[n])
      if (word[1] == "ret" || (word[1] ~ /^bra/ && word[2] ~ /^\$L__BB/)) running = 0
    }
  }
}

function search_from_kernels(    i, node) {
  for (i = 1; i <= kernel_count; i++) {
    reached[++reached_count] = kernels[i]
    owner[kernels[i]] = kernels[i]
  }
  for (i = 1; i <= reached_count; i++) {
    node = reached[i]
    if (node in initial_value) link_mentions(node, initial_value[node], "")
    if (!(node in first)) continue
    split("", values)
    do {
      changed = 0
      scan_function(node)
    } while (changed)
  }
}
