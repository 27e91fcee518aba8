"""The tours of `scout`: sample the unseen surface, value it, and order the viewpoints that show it soonest."""
