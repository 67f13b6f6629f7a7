; The rules of the starter games. They offer the commands of the official ones.
(define (domain household)
  (:requirements :adl :typing)
  (:types agent spot furniture thing kind)
  (:predicates
    (at ?a - agent ?s - spot) (carries ?a - agent ?o - thing) (busy ?a - agent)
    (stands ?r - furniture ?s - spot) (inside ?o - thing ?r - furniture)
    (furniturekind ?r - furniture ?k - kind) (thingkind ?o - thing ?k - kind) (suits ?outer ?inner - kind)
    (door ?r - furniture) (ajar ?r - furniture)
    (washes ?r - furniture) (washable ?o - thing) (washed ?o - thing)
    (warms ?r - furniture) (warmable ?o - thing) (warm ?o - thing)
    (chills ?r - furniture) (chillable ?o - thing) (chilled ?o - thing)
    (blade ?o - thing) (cuttable ?o - thing) (cut ?o - thing)
    (lamp ?o - thing) (lit ?o - thing)
    ; An action needs some effect, or it is not offered.
    (curious ?a - agent))

  (:action walk
    :parameters (?a - agent ?from ?to - spot ?r - furniture)
    :precondition (and (at ?a ?from) (stands ?r ?to))
    :effect (and (not (at ?a ?from)) (at ?a ?to)))
  (:action open
    :parameters (?a - agent ?s - spot ?r - furniture)
    :precondition (and (at ?a ?s) (stands ?r ?s) (door ?r) (not (ajar ?r)))
    :effect (ajar ?r))
  (:action close
    :parameters (?a - agent ?s - spot ?r - furniture)
    :precondition (and (at ?a ?s) (stands ?r ?s) (ajar ?r))
    :effect (not (ajar ?r)))
  (:action take
    :parameters (?a - agent ?s - spot ?r - furniture ?o - thing)
    :precondition (and (at ?a ?s) (not (busy ?a)) (stands ?r ?s) (or (ajar ?r) (not (door ?r))) (inside ?o ?r) (not (lamp ?o)))
    :effect (and (carries ?a ?o) (busy ?a) (not (inside ?o ?r))))
  (:action move
    :parameters (?a - agent ?s - spot ?r - furniture ?o - thing ?outer ?inner - kind)
    :precondition (and (carries ?a ?o) (at ?a ?s) (stands ?r ?s) (or (ajar ?r) (not (door ?r)))
                       (furniturekind ?r ?outer) (thingkind ?o ?inner) (suits ?outer ?inner))
    :effect (and (inside ?o ?r) (not (carries ?a ?o)) (not (busy ?a))))
  (:action clean
    :parameters (?a - agent ?s - spot ?r - furniture ?o - thing)
    :precondition (and (carries ?a ?o) (washable ?o) (at ?a ?s) (stands ?r ?s) (washes ?r))
    :effect (washed ?o))
  (:action heat
    :parameters (?a - agent ?s - spot ?r - furniture ?o - thing)
    :precondition (and (carries ?a ?o) (warmable ?o) (at ?a ?s) (stands ?r ?s) (warms ?r))
    :effect (and (warm ?o) (not (chilled ?o))))
  (:action cool
    :parameters (?a - agent ?s - spot ?r - furniture ?o - thing)
    :precondition (and (carries ?a ?o) (chillable ?o) (at ?a ?s) (stands ?r ?s) (chills ?r))
    :effect (and (chilled ?o) (not (warm ?o))))
  (:action slice
    :parameters (?a - agent ?s - spot ?r - furniture ?o ?tool - thing)
    :precondition (and (carries ?a ?tool) (blade ?tool) (at ?a ?s) (stands ?r ?s) (or (ajar ?r) (not (door ?r))) (inside ?o ?r) (cuttable ?o))
    :effect (cut ?o))
  (:action use
    :parameters (?a - agent ?s - spot ?r - furniture ?o - thing)
    :precondition (and (at ?a ?s) (stands ?r ?s) (inside ?o ?r) (lamp ?o))
    :effect (lit ?o))
  (:action examinefurniture
    :parameters (?a - agent ?s - spot ?r - furniture)
    :precondition (and (at ?a ?s) (stands ?r ?s))
    :effect (curious ?a))
  (:action examinething
    :parameters (?a - agent ?o - thing)
    :precondition (carries ?a ?o)
    :effect (curious ?a))
  (:action look :parameters (?a - agent ?s - spot) :precondition (at ?a ?s) :effect (curious ?a))
  (:action inventory :parameters (?a - agent) :precondition () :effect (curious ?a))
  (:action help :parameters (?a - agent) :precondition () :effect (curious ?a)))
