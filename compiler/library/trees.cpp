// The red-black tree under std::map and std::set. Its header is red, has the root for its parent,
// and the first and last nodes for its children; the root's parent is the header.

#include "library/library.hpp"

#include <map>
#include <utility>

namespace {

using TreeNode = std::_Rb_tree_node_base;

TreeNode*& child(TreeNode* node, bool is_right) {
  return is_right ? node->_M_right : node->_M_left;
}
bool is_red(const TreeNode* node) { return node != nullptr && node->_M_color == std::_S_red; }

TreeNode* outermost(TreeNode* node, bool is_right) {
  while (child(node, is_right) != nullptr) node = child(node, is_right);
  return node;
}

/// The next node to one side.
TreeNode* step(TreeNode* node, bool is_right) {
  if (child(node, is_right) != nullptr) return outermost(child(node, is_right), !is_right);
  for (;; node = node->_M_parent) {
    TreeNode* const parent = node->_M_parent;
    const bool is_root = parent->_M_parent == node;
    if (is_root || child(parent, is_right) != node) return parent;
  }
}

/// Puts `heir`, which may be null, where `node` hangs.
void transplant(TreeNode& header, TreeNode* node, TreeNode* heir) {
  TreeNode* const parent = node->_M_parent;
  (parent == &header ? header._M_parent : child(parent, parent->_M_right == node)) = heir;
  if (heir != nullptr) heir->_M_parent = parent;
}

void attach(TreeNode* parent, bool is_right, TreeNode* node) {
  child(parent, is_right) = node;
  if (node != nullptr) node->_M_parent = parent;
}

/// Moves `node` down to one side.
void rotate_down(TreeNode& header, TreeNode* node, bool is_right) {
  TreeNode* const rising = child(node, !is_right);
  transplant(header, node, rising);
  attach(node, !is_right, child(rising, is_right));
  attach(rising, is_right, node);
}

/// The paths through one side of `parent` lack a black node.
void restore_black(TreeNode& header, TreeNode* parent, bool is_right) {
  while (parent != &header) {
    if (is_red(child(parent, !is_right))) {
      std::swap(parent->_M_color, child(parent, !is_right)->_M_color);
      rotate_down(header, parent, is_right);
    }
    TreeNode* sibling = child(parent, !is_right);
    if (is_red(sibling->_M_left) || is_red(sibling->_M_right)) {
      if (!is_red(child(sibling, !is_right))) {
        rotate_down(header, sibling, !is_right);
        sibling = sibling->_M_parent;
      }
      sibling->_M_color = std::exchange(parent->_M_color, std::_S_black);
      child(sibling, !is_right)->_M_color = std::_S_black;
      return rotate_down(header, parent, is_right);
    }
    sibling->_M_color = std::_S_red;
    if (std::exchange(parent->_M_color, std::_S_black) == std::_S_red) return;
    is_right = parent->_M_parent->_M_right == parent;
    parent = parent->_M_parent;
  }
}

}  // namespace

namespace std {

TreeNode* _Rb_tree_increment(TreeNode* node) noexcept { return step(node, true); }

TreeNode* _Rb_tree_decrement(TreeNode* node) noexcept {
  const bool is_header = is_red(node) && node->_M_parent->_M_parent == node;
  return is_header ? node->_M_right : step(node, false);
}

const TreeNode* _Rb_tree_increment(const TreeNode* node) noexcept {
  return _Rb_tree_increment(const_cast<TreeNode*>(node));
}

const TreeNode* _Rb_tree_decrement(const TreeNode* node) noexcept {
  return _Rb_tree_decrement(const_cast<TreeNode*>(node));
}

void _Rb_tree_insert_and_rebalance(const bool is_left, TreeNode* node, TreeNode* parent,
                                   TreeNode& header) noexcept {
  *node = {._M_color = _S_red, ._M_parent = parent};
  if (parent == &header) {
    header._M_parent = header._M_left = header._M_right = node;
  } else {
    child(parent, !is_left) = node;
    if (child(&header, !is_left) == parent) child(&header, !is_left) = node;
  }
  while (node->_M_parent != &header && is_red(node->_M_parent)) {
    TreeNode* const above = node->_M_parent->_M_parent;
    const bool is_right = above->_M_right == node->_M_parent;
    above->_M_color = _S_red;
    if (!is_red(child(above, !is_right))) {
      if (child(node->_M_parent, !is_right) == node) rotate_down(header, node->_M_parent, is_right);
      child(above, is_right)->_M_color = _S_black;
      return rotate_down(header, above, !is_right);
    }
    above->_M_left->_M_color = above->_M_right->_M_color = _S_black;
    node = above;
  }
  if (node->_M_parent == &header) node->_M_color = _S_black;
}

TreeNode* _Rb_tree_rebalance_for_erase(TreeNode* const node, TreeNode& header) noexcept {
  for (const bool is_right : {false, true}) {
    if (child(&header, is_right) == node) child(&header, is_right) = step(node, !is_right);
  }
  // A node with two children gives its place and its colour to the next one, which has at most one.
  const bool has_both = node->_M_left != nullptr && node->_M_right != nullptr;
  TreeNode* const leaving = has_both ? outermost(node->_M_right, false) : node;
  TreeNode* const orphan = leaving->_M_left != nullptr ? leaving->_M_left : leaving->_M_right;
  TreeNode* parent = leaving->_M_parent;
  const bool is_right = parent->_M_right == leaving;
  const bool was_black = !is_red(leaving);
  transplant(header, leaving, orphan);
  if (has_both) {
    transplant(header, node, leaving);
    attach(leaving, false, node->_M_left);
    attach(leaving, true, node->_M_right);
    leaving->_M_color = node->_M_color;
    if (parent == node) parent = leaving;
  }
  if (orphan != nullptr) {
    orphan->_M_color = _S_black;
  } else if (was_black) {
    restore_black(header, parent, is_right);
  }
  return node;
}

}  // namespace std
