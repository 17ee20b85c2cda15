// Steps through std::map and std::set, which decoders take after upper_bound. The header is the
// root's parent and has the root as its own; its right child is the last node.
#pragma once
#include <set>

namespace tweto {
namespace {

using TreeNode = std::_Rb_tree_node_base;

template <TreeNode* TreeNode::* ahead, TreeNode* TreeNode::* behind>
TreeNode* neighbour(TreeNode* node) {
    if (TreeNode* found = node->*ahead) {
        for (; found->*behind; found = found->*behind) {
        }
        return found;
    }
    TreeNode* above = node->_M_parent;
    for (; above->*ahead == node; above = above->_M_parent) node = above;
    // Climbing from a root that is also the last node passes through the header.
    return ahead == &TreeNode::_M_right && node->*ahead == above ? node : above;
}

TreeNode* next_node(TreeNode* node) {
    return neighbour<&TreeNode::_M_right, &TreeNode::_M_left>(node);
}

TreeNode* previous_node(TreeNode* node) {
    bool is_header = node->_M_color == std::_S_red && node->_M_parent->_M_parent == node;
    return is_header ? node->_M_right : neighbour<&TreeNode::_M_left, &TreeNode::_M_right>(node);
}

} // namespace
} // namespace tweto
