"""The config: its model, protocols and layers, and the plan of experiments made from them."""
