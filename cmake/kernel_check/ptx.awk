# Reads the PTX of `nvcc -G` into tables for the other files here.
#
#   kernels[1..kernel_count]
#   first[FUNCTION], last[FUNCTION]  its range in `code`
#   declared_at[FUNCTION]            a place, which is PTX's file number and a line: "3:120"
#   parameter_count[FUNCTION]
#   signature[FUNCTION or PROTOTYPE] the sizes of its result and parameters
#   initial_value[VARIABLE]          only if that mentions a name
#   symbols[NAME]                    the functions, and those variables
#   code[N], place[N]                a statement, as words apart by spaces
#
# The statements that make up a call become these. A SLOT is a parameter's number, and then "+8" or
# the like for a member of one.
#
#   argument VALUE SLOT CALLEE    call CALLEE [PROTOTYPE]    result REGISTER CALLEE
#   parameter REGISTER SLOT       return VALUE

function sizes_in(declaration,    sizes) {
  gsub(/\.align [0-9]+|\.attribute\([^)]*\)+|\.callprototype \(\)/, "", declaration)
  while (match(declaration, /\.[bfsu](8|16|32|64|128) |\[[0-9]+\]|\(/)) {
    sizes = sizes substr(declaration, RSTART, RLENGTH)
    declaration = substr(declaration, RSTART + RLENGTH)
  }
  gsub(/\.[bfsu]/, "", sizes)
  return sizes
}

function slot_in(address) {
  gsub(/^.*param_?|(\+0)?\]$/, "", address)
  return address
}

function add_statement(text) {
  code[++statement_count] = text
  place[statement_count] = current_place
}

function add_call(text,    word, count, n) {
  sub(/^call[.a-z]* (\([^)]*\) )?/, "", text)
  count = split(text, word, " ")
  last_callee = word[1]
  for (n = statement_count; n > last_call && n >= first[reading]; n--) {
    if (code[n] ~ /^argument /) code[n] = code[n] " " last_callee
  }
  add_statement("call " last_callee (word[count] ~ /^prototype/ ? " " word[count] : ""))
  last_call = statement_count
}

function read_statement(text,    word) {
  gsub(/[ \t,;]+/, " ", text)
  if (text ~ /^call/) return add_call(text)
  if (text !~ /^(ld|st)\.param\.[bfsu][0-9]+ /) return add_statement(text)
  split(text, word, " ")
  if (word[2] ~ /^\[func_retval0(\+0)?\]/) add_statement("return " word[3])
  else if (word[2] ~ /^\[param/) add_statement("argument " word[3] " " slot_in(word[2]))
  else if (word[3] ~ /^\[retval0(\+0)?\]/) add_statement("result " word[2] " " last_callee)
  else if (word[3] ~ /_param_[0-9]/) add_statement("parameter " word[2] " " slot_in(word[3]))
  else add_statement(text)
}

in_debug_section {
  if (/^\t?[}]/) in_debug_section = 0
  next
}

depth > 0 {
  if ($1 == ".loc") {
    if ($3 != 0) current_place = $2 ":" $3
    if (!(reading in declared_at)) declared_at[reading] = current_place
    next
  }
  sub(/\/\/.*/, "")
  sub(/^[ \t]+/, "")
  depth += gsub(/[{]/, "") - gsub(/[}]/, "")
  if ($3 == ".callprototype") {
    signature[$1] = sizes_in($0)
  } else if (unfinished != "" || $1 ~ /^call(\.uni)?$/) {
    unfinished = unfinished $0 " "
    if (/;/) {
      read_statement(unfinished)
      unfinished = ""
    }
  } else if (NF > 0 && !/^(\.|\$L__(tmp|func))/) {
    read_statement($0)
  }
  if (depth == 0) {
    last[reading] = statement_count
    reading = ""
  }
  next
}

$1 == ".section" {
  in_debug_section = !/[}]/
  next
}

$1 == ".file" {
  split($0, quoted, "\"")
  files[$2] = quoted[2]
  next
}

/^(\.[a-z]+ +)*\.(func|entry)[ \t]/ {
  reading = $0
  sub(/^.*\.(func|entry)[ \t]+(\.attribute\([^)]*\)+[ \t]*)?(\([^)]*\)[ \t]*)?/, "", reading)
  sub(/[^A-Za-z0-9_$].*/, "", reading)
  symbols[reading] = 1
  is_kernel = /\.entry/
  heading = ""
}

/^;/ { reading = "" }

reading != "" { heading = heading $0 }

/^[{]/ && reading != "" {
  depth = 1
  current_place = "?"
  first[reading] = statement_count + 1
  signature[reading] = sizes_in(heading)
  parameter_count[reading] = gsub(/_param_[0-9]+/, "", heading)
  if (is_kernel) kernels[++kernel_count] = reading
}

/^(\.[a-z]+ +)*\.(global|const) .*=.*[A-Za-z_]/ {
  variable = $0
  sub(/ *(\[[0-9]*\])? *=.*/, "", variable)
  sub(/.* /, "", variable)
  symbols[variable] = 1
  initial_value[variable] = substr($0, index($0, "=") + 1)
}
