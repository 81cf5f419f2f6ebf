"""Traits that have yet to move into their ops' definitions."""

from functools import cache

from shapelint.registry.traits import (
    INLINED_CALL,
    Access,
    Calls,
    Makes,
    Operator,
    ReadsTableFile,
    Role,
    SlotAccess,
    Trait,
)

_BY_OPS: list[tuple[str, list[object]]] = [
    ("Const HostConst", [Trait.CONSTANT]),
    ("_Arg _Retval _Send _Recv _HostSend _HostRecv", [Trait.STEP_BOUNDARY]),
    ("NoOp", [Trait.GROUP]),
    (
        """
        Iterator IteratorGetNext IteratorGetNextAsOptional IteratorGetNextSync IteratorV2 ParseExample
        ParseExampleV2 ParseSequenceExample ParseSequenceExampleV2 ParseSingleExample ParseSingleSequenceExample
        ParseTensor QueueDequeue QueueDequeueMany QueueDequeueManyV2 QueueDequeueUpTo QueueDequeueUpToV2
        QueueDequeueV2
    """,
        [Trait.DATA_SOURCE],
    ),
    (
        "QueueEnqueue QueueEnqueueV2 QueueEnqueueMany QueueEnqueueManyV2 Stage MapStage OneShotIterator",
        [Trait.DATA_SUPPLY],
    ),
    (
        """
        AssertCardinalityDataset AssertNextDataset AssertPrevDataset AutoShardDataset BatchDataset BatchDatasetV2
        BytesProducedStatsDataset CSVDataset CSVDatasetV2 CacheDataset CacheDatasetV2 ChooseFastestBranchDataset
        ChooseFastestDataset ConcatenateDataset DataServiceDataset DataServiceDatasetV2 DataServiceDatasetV3
        DataServiceDatasetV4 DatasetCardinality DatasetFingerprint DatasetFromGraph DatasetToGraph
        DatasetToGraphV2 DatasetToSingleElement DatasetToTFRecord DenseToSparseBatchDataset
        DirectedInterleaveDataset ExperimentalAssertNextDataset ExperimentalAutoShardDataset
        ExperimentalBytesProducedStatsDataset ExperimentalCSVDataset ExperimentalChooseFastestDataset
        ExperimentalDatasetCardinality ExperimentalDatasetToTFRecord ExperimentalDenseToSparseBatchDataset
        ExperimentalDirectedInterleaveDataset ExperimentalGroupByReducerDataset ExperimentalGroupByWindowDataset
        ExperimentalIgnoreErrorsDataset ExperimentalLMDBDataset ExperimentalLatencyStatsDataset
        ExperimentalMapAndBatchDataset ExperimentalMapDataset ExperimentalMatchingFilesDataset
        ExperimentalMaxIntraOpParallelismDataset ExperimentalNonSerializableDataset
        ExperimentalParallelInterleaveDataset ExperimentalParseExampleDataset
        ExperimentalPrivateThreadPoolDataset ExperimentalRandomDataset ExperimentalRebatchDataset
        ExperimentalScanDataset ExperimentalSetStatsAggregatorDataset ExperimentalSleepDataset
        ExperimentalSlidingWindowDataset ExperimentalSqlDataset ExperimentalTakeWhileDataset
        ExperimentalThreadPoolDataset ExperimentalUnbatchDataset ExperimentalUniqueDataset
        FilterByLastComponentDataset FilterDataset FinalizeDataset FixedLengthRecordDataset
        FixedLengthRecordDatasetV2 FlatMapDataset GeneratorDataset GlobalShuffleDataset GroupByReducerDataset
        GroupByWindowDataset IgnoreErrorsDataset IndexFlatMapDataset InitializeTableFromDataset InterleaveDataset
        LMDBDataset LatencyStatsDataset LegacyParallelInterleaveDatasetV2 ListDataset ListSnapshotChunksDataset
        LoadDataset MapAndBatchDataset MapDataset MatchingFilesDataset MaxIntraOpParallelismDataset ModelDataset
        NonSerializableDataset OptimizeDataset OptimizeDatasetV2 OptionsDataset PaddedBatchDataset
        PaddedBatchDatasetV2 ParallelBatchDataset ParallelFilterDataset ParallelInterleaveDataset
        ParallelInterleaveDatasetV2 ParallelInterleaveDatasetV3 ParallelInterleaveDatasetV4 ParallelMapDataset
        ParallelMapDatasetV2 ParseExampleDataset ParseExampleDatasetV2 PrefetchDataset PrivateThreadPoolDataset
        RandomDataset RandomDatasetV2 RangeDataset RebatchDataset RebatchDatasetV2 ReduceDataset RegisterDataset
        RegisterDatasetV2 RepeatDataset RewriteDataset SamplingDataset SaveDataset SaveDatasetV2 ScanDataset
        SetStatsAggregatorDataset ShardDataset ShuffleAndRepeatDataset ShuffleAndRepeatDatasetV2 ShuffleDataset
        ShuffleDatasetV2 ShuffleDatasetV3 SkipDataset SleepDataset SlidingWindowDataset SnapshotChunkDataset
        SnapshotDataset SnapshotDatasetReader SnapshotDatasetV2 SnapshotNestedDatasetReader
        SparseTensorSliceDataset SqlDataset TFRecordDataset TFRecordDatasetV2 TakeDataset TakeWhileDataset
        TensorDataset TensorSliceDataset TextLineDataset ThreadPoolDataset UnbatchDataset UniqueDataset
        UnwrapDatasetVariant WeightedFlatMapDataset WindowDataset WrapDatasetVariant ZipDataset
    """,
        [Trait.DATA_SUPPLY],
    ),
    (
        """
        BatchDataset BatchDatasetV2 DenseToSparseBatchDataset ExperimentalDenseToSparseBatchDataset
        ExperimentalMapAndBatchDataset MapAndBatchDataset PaddedBatchDataset PaddedBatchDatasetV2
        ParallelBatchDataset
    """,
        [Trait.BATCHING],
    ),
    (
        """
        IteratorGetNext IteratorGetNextAsOptional IteratorGetNextSync
    """,
        [Trait.NEXT_ELEMENT],
    ),
    ("ParseExample ParseExampleV2 ParseSingleExample", [Trait.EXAMPLE_PARSER]),
    ("MergeV2Checkpoints Restore RestoreSlice RestoreV2 Save SaveSlices SaveV2", [Trait.CHECKPOINTING]),
    ("RestoreV2", [Trait.RESTORE]),
    ("If StatelessIf _If XlaIf", [Trait.CONDITIONAL]),
    ("EagerPyFunc PyFunc PyFuncStateless", [Trait.CALLBACK]),
    ("XlaCallModule", [Trait.OPAQUE_MODULE]),
    ("Assert", [Trait.ASSERTION]),
    ("Shape ShapeN Size Rank VariableShape", [Trait.MEASURE]),
    (
        "Multinomial ParameterizedTruncatedNormal RandomStandardNormal RandomUniform RandomUniformInt TruncatedNormal",
        [Trait.RANDOM],
    ),
    ("RandomUniform StatelessRandomUniform StatelessRandomUniformV2", [Trait.UNIFORM]),
    ("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", [Trait.BATCH_NORMALIZATION]),
    ("Gather GatherV2", [Operator.GATHER]),
    ("Mean", [Operator.MEAN]),
    ("ArgMax ArgMin", [Operator.POSITION_OF_EXTREME]),
    ("Bincount DenseBincount", [Operator.BIN_COUNT]),
    ("BroadcastGradientArgs", [Operator.BROADCAST_AXES]),
    ("Variable VariableV2 VarHandleOp", [Makes.VARIABLE]),
    ("HashTable HashTableV2", [Makes.TABLE]),
    ("Iterator IteratorV2", [Makes.ITERATOR]),
    ("TensorArrayV2 TensorArrayV3", [Makes.ARRAY]),
    ("Gather GatherV2 ResourceGather ResourceGatherNd ReadVariableOp", [Access.READ]),
    ("IteratorGetNext IteratorGetNextSync IteratorToStringHandle", [Access.READ]),
    ("LookupTableFind LookupTableFindV2 LookupTableSize LookupTableSizeV2", [Access.READ]),
    ("Assign AssignVariableOp", [Access.ASSIGN]),
    ("AssignAdd AssignSub AssignAddVariableOp AssignSubVariableOp", [Access.ADJUST]),
    ("LookupTableImportV2", [Access.IMPORT]),
    ("IsVariableInitialized VarIsInitializedOp", [Access.TEST]),
    ("TensorArrayReadV2 TensorArrayReadV3 TensorArrayGatherV2 TensorArrayGatherV3", [SlotAccess.READ]),
    ("TensorArrayWriteV2 TensorArrayWriteV3 TensorArrayScatterV2 TensorArrayScatterV3", [SlotAccess.WRITE]),
    ("TensorArrayConcatV3", [SlotAccess.READ_ALL]),
    ("TensorArraySizeV3", [SlotAccess.COUNT]),
    ("InitializeTableFromTextFile InitializeTableFromTextFileV2", [ReadsTableFile("filename")]),
    ("Switch RefSwitch _SwitchN", [Role.SWITCH]),
    ("Merge RefMerge _XlaMerge", [Role.MERGE]),
    ("ControlTrigger", [Role.TRIGGER]),
    ("Enter RefEnter", [Role.ENTER]),
    ("Exit RefExit", [Role.EXIT]),
    ("NextIteration RefNextIteration", [Role.NEXT_ITERATION]),
    ("LoopCond", [Role.LOOP_CONDITION]),
    ("Placeholder PlaceholderV2", [Trait.INPUT, Trait.MUST_BE_FED]),
    ("PlaceholderWithDefault _Arg _DeviceArg", [Trait.INPUT]),
    ("_Retval _DeviceRetval", [Trait.RESULT]),
    ("PartitionedCall StatefulPartitionedCall", [*INLINED_CALL]),
    ("TPUPartitionedCall XlaLaunch XlaLaunchV2", [Calls()]),
    ("RemoteCall If StatelessIf _If XlaIf Case StatelessCase", [Calls(1)]),
    ("While StatelessWhile _While XlaWhile RiscWhile", [Trait.LOOP, Calls()]),
    ("For", [Trait.LOOP, Calls(2)]),  # the counter stands where the third input, `delta`, does
    ("Identity IdentityN RefIdentity Snapshot StopGradient PreventGradient GuaranteeConst DeepCopy", [Trait.COPY]),
    ("CopyOp _EagerConst _ArrayToList _ListToArray EnsureShape CheckNumerics CheckNumericsV2", [Trait.COPY]),
    ("Reshape Squeeze ExpandDims", [Trait.RESHAPE]),
    ("Add AddV2", [Operator.ADD]),
    ("Sub", [Operator.SUBTRACT]),
    ("Mul", [Operator.MULTIPLY]),
    ("Div RealDiv TruncateDiv", [Operator.DIVIDE]),
    ("FloorDiv", [Operator.FLOOR_DIVIDE]),
    ("FloorMod", [Operator.FLOOR_MODULO]),
    ("Neg", [Operator.NEGATE]),
    ("Minimum", [Operator.MINIMUM]),
    ("Maximum", [Operator.MAXIMUM]),
    ("Square", [Operator.SQUARE]),
    ("Sqrt", [Operator.SQUARE_ROOT]),
    ("Log", [Operator.LOGARITHM]),
    ("Floor", [Operator.FLOOR]),
    ("Ceil", [Operator.CEILING]),
    ("Round Rint", [Operator.ROUND]),
    ("Cast _HostCast", [Operator.CAST]),
    ("Equal", [Operator.EQUAL]),
    ("NotEqual", [Operator.NOT_EQUAL]),
    ("Less", [Operator.LESS]),
    ("LessEqual", [Operator.LESS_OR_EQUAL]),
    ("Greater", [Operator.GREATER]),
    ("GreaterEqual", [Operator.GREATER_OR_EQUAL]),
    ("LogicalAnd", [Operator.AND]),
    ("LogicalOr", [Operator.OR]),
    ("LogicalNot", [Operator.NOT]),
    ("Select SelectV2", [Operator.SELECT]),
    ("Range", [Operator.RANGE]),
    ("Transpose", [Operator.TRANSPOSE]),
    ("Add AddV2 AddN Mul Minimum Maximum Equal NotEqual LogicalAnd LogicalOr", [Trait.COMMUTATIVE]),
]


@cache
def pending_traits() -> dict[str, list[object]]:
    found: dict[str, list[object]] = {}
    for ops, traits in _BY_OPS:
        for op in ops.split():
            found.setdefault(op, []).extend(traits)
    return found
