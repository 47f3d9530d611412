#!/usr/bin/env python3
"""Wrote examples/saved_model, with TensorFlow 2.19: export_keras.py FOLDER

The model scores the quadrant that a point is in, counterclockwise from the top right.
"""

import sys

import keras
import numpy as np

points = keras.Input(shape=(2,), name="points")
layer = keras.layers.Dense(4, activation="softmax", use_bias=False)
model = keras.Model(points, {"quadrant": layer(points)})
layer.set_weights([np.array([[1, -1, -1, 1], [1, 1, -1, -1]], np.float32)])
model.export(sys.argv[1])
