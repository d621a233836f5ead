"""Write clinic.csv and new.csv, the made-up tables of the manual's worked example."""

import numpy as np
import pandas as pd

N_PATIENTS = 400

rng = np.random.default_rng(0)
patients = pd.DataFrame(
    {
        "patient": [f"P{number:04}" for number in range(N_PATIENTS)],
        "age": rng.normal(58, 13, N_PATIENTS).round(),
        "smoker": rng.choice(["no", "yes"], N_PATIENTS, p=[0.7, 0.3]),
        "marker": rng.lognormal(0, 0.7, N_PATIENTS),
        "site": rng.choice(["Leeds", "York", "Hull"], N_PATIENTS),
    }
)
risk = 0.1 * patients["age"] + 4 * np.log(patients["marker"]) + rng.logistic(size=N_PATIENTS)
risk += np.where(patients["smoker"] == "yes", 1.2, 0)
patients["outcome"] = np.where(risk > risk.quantile(0.92), "sick", "healthy")

# One to three visits each, with the slips of a table that was typed in.
visits = patients.loc[patients.index.repeat(rng.integers(1, 4, N_PATIENTS))].reset_index(drop=True)
n = len(visits)
visits.insert(1, "seen", np.datetime64("2025-01-01") + rng.integers(600, size=n))
visits["marker"] = (visits["marker"] * rng.lognormal(0, 0.1, n)).round(2).mask(rng.random(n) < 0.1)
visits["smoker"] = visits["smoker"].mask(rng.random(n) < 0.2, visits["smoker"].str.capitalize())
visits.to_csv("clinic.csv", index=False, sep=";", decimal=",")

new = {
    "site": ["York", "Bath", "Hull"],
    "patient": ["P9001", "P9002", "P9003"],
    "marker": [0.8, 4.9, None],
    "smoker": ["no", "YES", "no"],
    "age": [47, 76, 61],
}
pd.DataFrame(new).to_csv("new.csv", index=False)
