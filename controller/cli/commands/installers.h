/* Recognises Kafka clusters in a namespace by their claims, and works out how to reach each. */
#pragma once

#include "k8s/client.h"

typedef struct Installer Installer;

typedef struct {
    const Installer *installer;
    const char *installer_name;
    char *name;
    json_t *pools;   /* the claims, by the part of their names that says which pool they are in */
    json_t *sources; /* for spec.storage.claims */
    json_t *kafka;   /* for spec.kafka */
    char *service;
    Strings notes; /* what the user should check */
} Installation;
typedef VEC(Installation) Installations;

/* Fills an empty list. To find none is an error. It only reads. */
[[nodiscard]] bool installations_find(K8sClient *client, const char *ns, Deadline deadline,
                                      Installations *installations, Error *error);
void installations_clear(Installations *installations);
